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

    /** What the manual promises: how long an instance remembers a record, and how long the others wait for it. */
    private static final long WINDOW_MILLIS = 30_000;

    private static final long GRACE_MILLIS = 1_000;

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
    private final Map<String, Long> firstRival = new HashMap<>();

    Checker(Fleet fleet, Client client) {
        this.fleet = fleet;
        this.client = client;
        this.effects = fleet.jdbc.query("select * from effect", new DataClassRowMapper<>(Effect.class)).stream()
                .collect(groupingBy(Effect::operation));
        for (AppProcess process : fleet.everStarted) {
            linesOf(process, Witness.SAW)
                    .forEach(words -> witnessed.putIfAbsent(process.pid() + words[2], Limit.valueOf(words[1])));
            linesOf(process, Witness.RIVAL)
                    .forEach(words -> firstRival.putIfAbsent(process.pid() + words[2], Long.valueOf(words[1])));
        }
    }

    private static Stream<String[]> linesOf(AppProcess process, String start) {
        return process.log().lines().filter(line -> line.startsWith(start)).map(line -> line.split(" ", -1));
    }

    /** When each effect beyond an operation's first was written. */
    Stream<Long> timesOfDoubles() {
        return effects.values().stream()
                .flatMap(all -> all.stream().map(Effect::written).sorted().skip(1));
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
            if (causes.size() < extra || repeatedByOneInstance(all)) {
                untraced.add(all);
            }
        }
        int payments = (int)
                operations.stream().filter(all -> all.get(0).operation() >= 0).count();
        return new Findings(payments, lost, doubled, traced, untraced);
    }

    /** No fault excuses that within the window. */
    private static boolean repeatedByOneInstance(List<Effect> all) {
        return all.stream()
                .anyMatch(one -> all.stream()
                        .anyMatch(other -> !one.equals(other)
                                && one.pid() == other.pid()
                                && Math.abs(one.written() - other.written()) < WINDOW_MILLIS));
    }

    /** Each excuses one more effect. A fault that merely happened at about the same time excuses nothing. */
    private Stream<Limit> limitsMet(List<Effect> all) {
        long last = all.stream().mapToLong(Effect::written).max().orElseThrow();
        Stream<Limit> losses = all.stream()
                .flatMap(effect -> fleet.losses.stream()
                        .filter(loss -> loss.until() >= effect.received() && loss.from() <= last)
                        .map(loss -> whyNotWrittenBack(effect, loss)));
        return Stream.of(all.stream().map(this::limitMet), losses, all.stream().map(this::killedJustAfter))
                .flatMap(limits -> limits)
                .filter(Objects::nonNull);
    }

    private Limit limitMet(Effect effect) {
        boolean crashed = fleet.killed.contains(effect.pid()) && !client.answeredAttempts.contains(effect.attempt());
        return witnessed.getOrDefault(effect.pid() + effect.key(), crashed ? Limit.KILLED_BEFORE_THE_ANSWER : null);
    }

    private Limit killedJustAfter(Effect effect) {
        return fleet.killed.contains(effect.pid())
                        && client.answeredAttempts.contains(effect.attempt())
                        && fleet.endedAt.get(effect.pid()) - effect.written() < Witness.LEASE.toMillis()
                ? Limit.KILLED_AFTER_THE_ANSWER
                : null;
    }

    private Limit whyNotWrittenBack(Effect effect, Fleet.Loss loss) {
        // An instance that is asked to stop during a loss must stay until it has written its records back.
        long excusedUntil = fleet.killed.contains(effect.pid()) ? loss.until() : loss.from();
        if (fleet.endedAt.getOrDefault(effect.pid(), Long.MAX_VALUE) <= excusedUntil) {
            return Limit.LOST_AFTER_ITS_INSTANCE;
        }
        if (loss.from() - effect.written() > WINDOW_MILLIS) {
            return Limit.LOST_AFTER_THE_WINDOW;
        }
        long rivalMet = firstRival.getOrDefault(effect.pid() + effect.key(), 0L);
        return rivalMet > loss.from() + GRACE_MILLIS ? Limit.WRITTEN_BACK_LATE : null;
    }
}
