package dev.forge.idempotent.support;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Threads for the application's code, which may block on work that is queued behind it: with a fixed number,
 * {@code charge(id).thenApply(r -> receipt(r).join())} on all of them at once would never end. A burst is queued, and
 * threads are added only while the queue stands still.
 */
final class GrowingPool implements Executor {

    private static final Executor SOON = CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS, Runnable::run);

    private final int usual = Math.max(32, 4 * Runtime.getRuntime().availableProcessors());
    private final ThreadPoolExecutor threads;
    private final AtomicBoolean watched = new AtomicBoolean();

    GrowingPool(String name) {
        threads = new ThreadPoolExecutor(
                usual, Integer.MAX_VALUE, 30, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Futures.daemons(name));
        threads.allowCoreThreadTimeOut(true);
    }

    @Override
    public void execute(Runnable task) {
        threads.execute(task);
        watch();
    }

    private void watch() {
        if (!watched.get() && !threads.getQueue().isEmpty() && watched.compareAndSet(false, true)) {
            Runnable first = threads.getQueue().peek();
            SOON.execute(() -> growIfStillFirst(first));
        }
    }

    /** A higher core size starts threads for the queue at once, and they stay until they have been idle for long. */
    @SuppressWarnings("ReferenceEquality")
    private void growIfStillFirst(@Nullable Runnable first) {
        try {
            int size = threads.getPoolSize();
            if (first != null && first == threads.getQueue().peek() && threads.getActiveCount() >= size) {
                threads.setCorePoolSize(
                        Math.max(usual, size + Math.min(size, threads.getQueue().size())));
                threads.setCorePoolSize(usual);
            }
        } finally {
            watched.set(false);
            watch();
        }
    }
}
