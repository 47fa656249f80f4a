package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.engine.GlobalSwitch;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What holds for batches. The listener reads {@code ${q}-batch} with the keys of {@link Elsewhere}. */
abstract class BatchContract<B extends Broker> extends BrokerTest<B> {

    BatchContract(B broker, List<String> names, Class<?>... listeners) {
        super(broker, Stream.concat(Stream.of("batch", "other"), names.stream()).toList(), listeners);
    }

    static String[] messages(int count) {
        return Stream.generate(BrokerTest::message).limit(count).toArray(String[]::new);
    }

    @Test
    void methodGetsTheNewItemsEachOnce() {
        String[] all = messages(3);
        app.bean(Elsewhere.class).pay(all[1], () -> {});
        sendTogether("batch", all[0], all[1], all[0], all[2], all[2]);
        assertConsumed("batch", all[2], 1);
        assertThat(probe.runs).filteredOn(List.of(all)::contains).containsExactly(all[0], all[2]);
    }

    @Test
    void equalCallsOfABareServiceCountForEachItemAndOnceAcrossARetry() {
        String[] all = messages(3);
        Runnable add = () -> app.bean(Elsewhere.class).add(text, () -> probe.run(text));
        probe.everyRun(all[0], add);
        probe.everyRun(all[1], add);
        probe.failOnce(all[2]);
        sendTogether("batch", all);
        assertConsumed("batch", all[2], 2);
        assertThat(probe.runs(text)).isEqualTo(2);
    }

    @Test
    void dryRunSkipsHoldsAndParksNothing() {
        String[] good = messages(3);
        String conflict = good[0] + "0";
        String keyless = ":" + Probe.unique();
        try (Elsewhere.Attempt first = Elsewhere.begin(app, good[1])) {
            app.bean(GlobalSwitch.class).setDryRun(true);
            sendTogether("batch", good[0], good[0], conflict, good[1], keyless, good[2]);
            assertConsumed("batch", good[2], 1);
            assertThat(first.ended()).isNotDone();
        } finally {
            app.bean(GlobalSwitch.class).setDryRun(false);
        }
        assertThat(probe.runs).containsSubsequence(good[0], good[0], conflict, good[1], keyless, good[2]);
        assertThat(probe.deadLetters).doesNotContain(conflict, keyless);
    }

    @Test
    void batchThatFailsComesAgain() {
        String[] all = messages(3);
        probe.failOnce(all[1]);
        sendTogether("batch", all);
        assertConsumed("batch", all[2], 1);
        assertThat(probe.runs(all[1])).isEqualTo(2);
    }

    @Test
    void whatPrecedesABusyItemRunsAndTheRestComesAgain() {
        String[] all = messages(3);
        try (Elsewhere.Attempt first = Elsewhere.begin(app, all[1])) {
            sendTogether("batch", all);
            probe.awaitDeliveries(all[1], 3);
            assertThat(probe.runs).filteredOn(List.of(all)::contains).containsExactly(all[0]);
            assertThat(probe.deliveries(all[0])).isOne();
            assertThat(first.ended()).isNotDone();
        }
        assertConsumed("batch", all[2], 1);
        assertThat(probe.runs).filteredOn(List.of(all)::contains).containsExactlyInAnyOrder(all);
    }

    @Test
    void badItemsAloneTakeTheDeadLetterPath() {
        String[] good = messages(2);
        String conflict = good[0] + "0";
        String keyless = ":" + Probe.unique();
        sendTogether("batch", good[0], conflict, good[1], keyless);
        probe.awaitDeadLetter(conflict);
        probe.awaitDeadLetter(keyless);
        assertConsumed("batch", good[0], 1);
        assertConsumed("batch", good[1], 1);
        assertThat(probe.runs).doesNotContain(conflict, keyless);
    }

    @Test
    void itemThatANestedCallRefusesDiesAlone() {
        String[] all = messages(7);
        String bad = all[4];
        probe.everyRun(bad, () -> app.bean(Elsewhere.class).pay(":", () -> {}));
        sendTogether("batch", all);
        probe.awaitDeadLetter(bad);
        Probe.soon().until(() -> probe.runs.containsAll(List.of(all)));
        awaitDrained("batch");
        assertThat(probe.deadLetters).filteredOn(List.of(all)::contains).containsExactly(bad);
    }

    @Test
    void consumersWithOverlappingBatchesRunEachItemOnce() {
        List<String> all = List.of(messages(100));
        List<String> reversed = new ArrayList<>(all);
        Collections.reverse(reversed);
        var containers = List.of(broker.container(app, queue("batch")), broker.container(app, queue("other")));
        containers.forEach(container -> container.stop());
        send("batch", all.toArray(String[]::new));
        send("other", reversed.toArray(String[]::new));
        // Whichever batch runs first keeps its keys until the other has arrived.
        probe.nextRun(all.get(0), () -> probe.awaitDeliveries(all.get(0), 2));
        probe.nextRun(reversed.get(0), () -> probe.awaitDeliveries(reversed.get(0), 2));
        containers.forEach(container -> container.start());
        Probe.soon().until(() -> probe.runs.containsAll(all));
        awaitDrained("batch");
        awaitDrained("other");
        assertThat(probe.runs).filteredOn(all::contains).containsExactlyInAnyOrderElementsOf(all);
        assertThat(probe.deadLetters).doesNotContainAnyElementsOf(all);
    }
}
