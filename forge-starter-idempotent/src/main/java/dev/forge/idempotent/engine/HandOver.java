package dev.forge.idempotent.engine;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * One shutdown of the engine. What only this instance knows goes with it, so it stays until the store has the records
 * that it never accepted, and is known to have kept the recent ones.
 */
final class HandOver {

    /** For a store that has never answered, as on a developer's machine without Redis. */
    private static final Duration SHORT_PATIENCE = Duration.ofSeconds(2);

    private static final Duration QUIET = Duration.ofSeconds(1);
    private static final long POLL_NANOS = Engine.TICK.toNanos() / 10;

    private final Engine engine;

    private CompletableFuture<Boolean> kept = CompletableFuture.completedFuture(false);
    private long askAt = System.nanoTime();

    HandOver(Engine engine) {
        this.engine = engine;
    }

    /** See {@link Engine#drain}. */
    int run(Duration patience, Duration storePatience) {
        waitUntil(() -> engine.running() == 0, patience);
        Duration all = engine.outage.hasEverAnswered() ? storePatience : shorter(storePatience, SHORT_PATIENCE);
        Duration quiet = shorter(all, QUIET);
        if (!waitUntil(this::isDone, quiet) && !quiet.equals(all)) {
            engine.observer.handOverDelayed(left(), all.minus(quiet));
            waitUntil(this::isDone, all.minus(quiet));
        }
        int left = left();
        // Otherwise the heartbeat would open the connection again that a stopped application has closed.
        engine.recent.clear();
        return left;
    }

    private boolean isDone() {
        if (engine.backlog.size() > 0 || !engine.table.values().stream().allMatch(Claim::isRunning)) {
            return false;
        }
        if (kept.isDone() && !kept.join() && System.nanoTime() - askAt >= 0) {
            askAt = System.nanoTime() + Engine.TICK.toNanos();
            kept = remembered() == 0
                    ? CompletableFuture.completedFuture(true)
                    : engine.store
                            .isSteady()
                            .thenCompose(steady ->
                                    steady ? engine.recovery.storeHasAll() : CompletableFuture.completedFuture(false))
                            .exceptionally(failure -> false);
        }
        return kept.getNow(false);
    }

    private int left() {
        return engine.table.size() + (kept.getNow(false) ? 0 : remembered());
    }

    private int remembered() {
        return engine.recent.countCalls(engine.nanoTime.getAsLong());
    }

    private static Duration shorter(Duration one, Duration other) {
        return one.compareTo(other) < 0 ? one : other;
    }

    private static boolean waitUntil(BooleanSupplier condition, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline >= 0 || Thread.currentThread().isInterrupted()) {
                return false;
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
        return true;
    }
}
