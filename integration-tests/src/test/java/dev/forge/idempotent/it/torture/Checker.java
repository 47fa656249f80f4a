package dev.forge.idempotent.it.torture;

import static java.util.stream.Collectors.groupingBy;

import dev.forge.idempotent.it.support.AppProcess;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.jdbc.core.DataClassRowMapper;

/** Holds the effects in the database against the answers that clients got. */
final class Checker {

    record Effect(int operation, String receipt, long attempt, long pid, String key, long received, long written) {}

    /**
     * @param lost answers whose effect is not in the database
     * @param doubled effects beyond the first of their operation
     * @param untraced operations with more effects than the limits account for
     */
    record Findings(
            int operations,
            List<Client.Answer> lost,
            int doubled,
            Map<Limit, Integer> traced,
            List<List<Effect>> untraced) {}

    private final Fleet fleet;
    private final Client client;
    private final Map<Integer, List<Effect>> effects;
    private final Map<String, Limit> witnessed = new HashMap<>();

    Checker(Fleet fleet, Client client) {
        this.fleet = fleet;
        this.client = client;
        this.effects = fleet.jdbc.query("select * from effect", new DataClassRowMapper<>(Effect.class)).stream()
                .collect(groupingBy(Effect::operation));
        for (AppProcess process : fleet.everStarted) {
            process.log()
                    .lines()
                    .filter(line -> line.startsWith(Witness.SAW))
                    .map(line -> line.split(" ", -1))
                    .forEach(words -> witnessed.putIfAbsent(process.pid() + words[2], Limit.valueOf(words[1])));
        }
    }

    Findings check(boolean ledger) {
        List<Client.Answer> lost = client.answers.stream()
                .filter(answer -> Shop.usesLedger(answer.operation()) == ledger)
                .filter(answer -> effects.getOrDefault(answer.operation(), List.of()).stream()
                        .noneMatch(effect -> effect.receipt().equals(answer.receipt())))
                .toList();
        List<List<Effect>> operations = effects.values().stream()
                .filter(all -> Shop.usesLedger(all.get(0).operation()) == ledger)
                .toList();
        int doubled = 0;
        Map<Limit, Integer> traced = new EnumMap<>(Limit.class);
        List<List<Effect>> untraced = new ArrayList<>();
        for (List<Effect> all : operations) {
            int extra = all.size() - 1;
            List<Limit> causes = limitsMet(all).limit(extra).toList();
            doubled += extra;
            causes.forEach(limit -> traced.merge(limit, 1, Integer::sum));
            if (causes.size() < extra) {
                untraced.add(all);
            }
        }
        return new Findings(operations.size(), lost, doubled, traced, untraced);
    }

    /** Each excuses one more effect. A fault that merely happened at about the same time excuses nothing. */
    private Stream<Limit> limitsMet(List<Effect> all) {
        long first = all.stream().mapToLong(Effect::received).min().orElseThrow();
        long last = all.stream().mapToLong(Effect::written).max().orElseThrow();
        return Stream.concat(
                all.stream().map(this::limitMet).filter(Objects::nonNull),
                fleet.wipes.stream()
                        .filter(wipe -> wipe.until() >= first && wipe.from() <= last)
                        .map(wipe -> Limit.LOST_RECORD));
    }

    private Limit limitMet(Effect effect) {
        boolean crashed = fleet.killed.contains(effect.pid()) && !client.answeredAttempts.contains(effect.attempt());
        return witnessed.getOrDefault(effect.pid() + effect.key(), crashed ? Limit.CRASH : null);
    }
}
