package dev.forge.idempotent.store.redis.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.support.Futures;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutboxTest {

    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final List<RedisRequest> written = new ArrayList<>();
    private final Outbox outbox = new Outbox(tasks::add, written::add);

    @Test
    void loneRequestGoesAtOnce() {
        List<RedisRequest> requests = added(1);
        tasks.remove().run();
        assertThat(written).isEqualTo(requests);
    }

    @Test
    void requestsThatComeBeforeTheThreadWakesShareOneTask() {
        List<RedisRequest> requests = added(100);
        tasks.remove().run();
        assertThat(written).isEqualTo(requests);
        assertThat(tasks).isEmpty();
    }

    @Test
    void floodLeavesTheThreadTimeToReadAndKeepsItsOrder() {
        List<RedisRequest> requests = added(1000);
        tasks.remove().run();
        assertThat(written).hasSizeBetween(1, 999);
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
        assertThat(written).isEqualTo(requests);
    }

    @Test
    void timersDrainMendsAFlushThatWasLeftHalfDone() {
        Queue<Executor> threads = new ArrayDeque<>(List.of(
                task -> {
                    throw new StackOverflowError();
                },
                Runnable::run));
        Outbox broken = new Outbox(task -> threads.remove().execute(task), written::add);
        assertThatThrownBy(() -> broken.add(Requests.any())).isInstanceOf(StackOverflowError.class);

        broken.drain();
        assertThat(written).hasSize(1);
        broken.add(Requests.any());
        assertThat(written).hasSize(2);
    }

    /** No timer runs here, so a request that nobody flushes hangs its caller. */
    @ParameterizedTest
    @CsvSource({"2, 1", "5, 1", "15, 1", "40, 1", "12, 2"})
    void noRequestIsLeftBehindAmongCallersThatYieldAndCallersThatSleep(int callers, int outboxes) throws Exception {
        int each = 30_000 / callers;
        AtomicInteger writes = new AtomicInteger();
        ExecutorService io = Executors.newSingleThreadExecutor(Futures.daemons("io"));
        ExecutorService pool = Executors.newFixedThreadPool(callers, Futures.daemons("caller"));
        List<Outbox> shared = Stream.generate(() -> new Outbox(io, request -> {
                    writes.incrementAndGet();
                    request.complete(new byte[0]);
                }))
                .limit(outboxes)
                .toList();
        List<Callable<Boolean>> calls = IntStream.range(0, callers)
                .<Callable<Boolean>>mapToObj(caller -> () -> call(shared.get(caller % outboxes), each, caller % 5 == 4))
                .toList();
        try {
            for (Future<Boolean> caller : pool.invokeAll(calls, 60, TimeUnit.SECONDS)) {
                // Throws what the caller threw, or that it was cancelled because it hung.
                caller.get();
            }
            assertThat(writes).hasValue(each * callers);
        } finally {
            pool.shutdownNow();
            io.shutdownNow();
        }
    }

    private static boolean call(Outbox outbox, int times, boolean sleeps) {
        for (int i = 0; i < times; i++) {
            RedisRequest request = Requests.any();
            outbox.add(request);
            if (!sleeps) {
                SpinWait.on(request);
            }
            assertThat(request.join()).isEmpty();
        }
        return true;
    }

    private List<RedisRequest> added(int count) {
        return Requests.givenTo(outbox::add, count);
    }
}
