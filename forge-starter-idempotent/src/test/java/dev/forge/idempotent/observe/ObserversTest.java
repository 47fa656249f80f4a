package dev.forge.idempotent.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.IdempotentEvent;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.spi.Digest;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class ObserversTest {

    private static final Digest KEY = new Digest(1, 2);

    private final Statistics statistics = new Statistics();

    @Test
    void namesFromRequestsAreBoundedAndNeverCrowdOutAMethod() {
        statistics.called("x".repeat(5000), KEY, Observer.EXECUTED);
        for (int i = 0; i < 1000; i++) {
            statistics.called("order-" + i, KEY, Observer.EXECUTED);
        }
        statistics.declare("lazy");
        statistics.called("lazy", KEY, Observer.FAILED);

        assertThat(statistics.counts())
                .hasSize(102)
                .containsEntry("order-99", Map.of("executed", 1L))
                .containsEntry("other", Map.of("executed", 901L))
                .containsEntry("lazy", Map.of("failed", 1L));
    }

    @Test
    void aNameCannotForgeALogLine(CapturedOutput log) {
        new LogObserver().leaseLost("pay\r\nERROR forged", KEY);
        assertThat(log).contains("pay??ERROR forged");
    }

    @Test
    void floodOfDuplicatesIsSummedUpAfterTheFirstFew(CapturedOutput log) {
        try (LogObserver observer = new LogObserver()) {
            for (int i = 0; i < 20_000; i++) {
                observer.stopped(new Observer.Stop("pay", KEY, "duplicate", "one", null, null));
            }
            observer.stopped(new Observer.Stop("pay", new Digest(3, 4), "duplicate", "other", null, null));
        }

        assertThat(log.getAll().lines().filter(line -> line.contains(KEY.toString())))
                .hasSize(Repeats.FIRST_FEW + 1)
                .last()
                .asString()
                .contains("19995 more duplicates of pay");
        assertThat(log).contains("Duplicate of pay with key " + new Digest(3, 4));
    }

    @Test
    void linesBeyondTheBoundAreCountedTogether() {
        Map<String, Long> summaries = new HashMap<>();
        Repeats repeats = new Repeats(summaries::put);
        for (int i = 0; i < Repeats.MAX_DISTINCT + 7; i++) {
            assertThat(repeats.admit(i, () -> "line") != null).isEqualTo(i < Repeats.MAX_DISTINCT);
        }
        repeats.sumUp();

        assertThat(summaries).hasSize(1).containsEntry(null, 7L);
        assertThat(repeats.admit("another", () -> "line")).isEqualTo("line");
    }

    @Test
    void anObserverThatThrowsStopsNeitherTheCallNorTheOthers() {
        Observer broken = new Observer() {
            @Override
            public Observer forCall() {
                throw new IllegalStateException();
            }

            @Override
            public void called(String operation, Digest key, String outcome) {
                throw new IllegalStateException();
            }
        };
        Observer.of(List.of(broken, statistics)).forCall().called("pay", KEY, Observer.EXECUTED);
        assertThat(statistics.counts()).containsEntry("pay", Map.of("executed", 1L));
    }

    @Test
    void aBlockedListenerCostsDuplicatesTheirEventsButHidesNoAlarm() {
        CompletableFuture<Void> release = new CompletableFuture<>();
        Queue<Object> heard = new ConcurrentLinkedQueue<>();
        try (EventObserver events = new EventObserver(event -> {
            heard.add(event);
            if (event instanceof IdempotentEvent.Duplicate) {
                release.join();
            }
        })) {
            for (int i = 0; i < 1 + EventObserver.CAPACITY + 7; i++) {
                events.called("pay", KEY, "duplicate");
            }
            events.leaseLost("pay", KEY);

            await().untilAsserted(() -> assertThat(heard)
                    .hasSize(2)
                    .filteredOn(IdempotentEvent.LeaseLost.class::isInstance)
                    .extracting("operation", "digest")
                    .containsExactly(tuple("pay", KEY.toString())));
            assertThat(events.dropped.sum()).isEqualTo(7);
        } finally {
            release.complete(null);
        }
    }

    @Test
    void aFirstCallAllocatesNothing() {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (EventObserver events = new EventObserver(event -> {})) {
            Observer all = Observer.of(List.of(new LogObserver(), statistics, events));
            long before = 0;
            for (int i = 0; i <= 100_000; i++) {
                all.forCall().called("pay", KEY, Observer.EXECUTED);
                all.timed("pay", 1000);
                before = i == 0 ? threads.getCurrentThreadAllocatedBytes() : before;
            }
            assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(100_000);
        }
    }
}
