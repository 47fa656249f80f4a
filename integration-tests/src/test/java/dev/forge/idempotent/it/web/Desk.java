package dev.forge.idempotent.it.web;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/** The work behind every handler. It numbers its runs, and a test can hold them up or make them fail. */
final class Desk implements Supplier<CompletableFuture<Integer>> {

    private final AtomicInteger runs = new AtomicInteger();
    private volatile CompletableFuture<?> gate = CompletableFuture.completedFuture(true);

    @Override
    public CompletableFuture<Integer> get() {
        int run = runs.incrementAndGet();
        return gate.thenApply(opened -> run);
    }

    int run() {
        return get().join();
    }

    Map<String, Integer> receipt() {
        return Map.of("run", run());
    }

    Mono<Map<String, Integer>> later() {
        return Mono.fromFuture(this).map(run -> Map.of("run", run));
    }

    int runs() {
        return runs.get();
    }

    void awaitRuns(int count) {
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(() -> runs.get() == count);
    }

    void holdUp() {
        gate = new CompletableFuture<>();
    }

    void breakDown() {
        gate = CompletableFuture.failedFuture(new IllegalStateException("The desk is closed"));
    }

    void open() {
        CompletableFuture<?> held = gate;
        gate = CompletableFuture.completedFuture(true);
        held.complete(null);
    }

    void reset() {
        open();
        runs.set(0);
    }
}
