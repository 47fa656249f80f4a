package dev.forge.idempotent.it.messaging;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.App;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;

/**
 * A program that must do the same work with the starter as without it. An order is split into parts, of which two are
 * equal and one is put back once. Each message fails once. A broker's listeners read {@code ${q}-order} and
 * {@code ${q}-part}, and make each message that they send of the one that they were given.
 */
class Pipeline {

    private static final List<String> PARTS = List.of("/a", "/b", "/a", "/later");

    private final Set<String> failed = ConcurrentHashMap.newKeySet();
    private final Set<String> putBack = ConcurrentHashMap.newKeySet();

    @Autowired
    Probe probe;

    @Autowired
    Elsewhere stock;

    /** Gives the parts to send. */
    List<String> order(String text) {
        failOnce(text);
        probe.run(text + " ordered");
        return PARTS.stream().map(part -> text + part).toList();
    }

    void part(String text, Runnable sendAgain) {
        failOnce(text);
        if (text.endsWith("/later") && putBack.add(text)) {
            sendAgain.run();
        } else {
            stock.add("one item", () -> probe.run(text + " packed"));
        }
    }

    private void failOnce(String text) {
        if (failed.add(text)) {
            throw new IllegalStateException("The test fails " + text);
        }
    }

    static App.Builder withoutStarter(App.Builder application) {
        return application.property(
                "spring.autoconfigure.exclude",
                ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                        .filter(name -> name.startsWith("dev.forge."))
                        .collect(joining(",")));
    }

    /** Sends an order to each twin, and then one to the guarded twin of which every kind of message comes twice. */
    static void assertSameWork(Probe probe, Consumer<String> toPlain, Consumer<String> toGuarded) {
        String plain = Probe.unique();
        String guarded = Probe.unique();
        String repeated = Probe.unique();
        Stream.concat(Stream.of(""), PARTS.stream()).forEach(part -> probe.loseAcknowledgement(repeated + part));
        toPlain.accept(plain);
        toGuarded.accept(guarded);
        toGuarded.accept(repeated);

        List<String> expected = workFor(probe, plain);
        assertThat(expected).hasSize(1 + PARTS.size());
        assertThat(workFor(probe, guarded)).as("with no duplicates").isEqualTo(expected);
        assertThat(workFor(probe, repeated)).as("with duplicates").isEqualTo(expected);
        assertThat(probe.deliveries(repeated + "/b")).isGreaterThan(probe.deliveries(guarded + "/b"));
    }

    private static List<String> workFor(Probe probe, String order) {
        Probe.soon()
                .untilAsserted(() -> assertThat(Stream.of("", "/a", "/b", "/later")
                                .map(part -> Collections.frequency(probe.consumed, order + part)))
                        .as("messages consumed")
                        .containsExactly(1, 2, 1, 2));
        return probe.runs.stream()
                .filter(run -> run.startsWith(order))
                .map(run -> run.substring(order.length()))
                .sorted()
                .toList();
    }
}
