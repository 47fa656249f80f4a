package dev.forge.idempotent.support;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.scheduling.support.TaskUtils;

/** Waiting and threads, as the core, the stores and the integrations need them. */
public final class Futures {

    /** For a step that leaves nothing to wait for. */
    public static final CompletableFuture<?> NOW = CompletableFuture.completedFuture(true);

    /** A chain of causes can be a ring. */
    private static final int MAX_CAUSES = 32;

    private static final long GLANCE_MILLIS = 20;
    private static final long SHORTEST_POLL_MICROS = 500;
    private static final long LONGEST_POLL_MICROS = 100_000;

    private Futures() {}

    /** The failure itself, without the wrapper that a dependent stage puts around it. */
    public static Throwable cause(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    /** Waits through interrupts, which it keeps, and throws an unchecked failure as it is. */
    public static <T> T await(CompletableFuture<T> future) {

        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    /** The exception, then its causes. */
    public static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
    }

    public static CompletableFuture<?> all(Stream<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Waits for an event while a condition holds and the thread is not interrupted, and tells whether that is still so. */
    public static boolean awaitWhile(Future<?> event, BooleanSupplier condition) {
        while (condition.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
            if (event.isDone()) {
                return true;
            }
            try {
                event.get(GLANCE_MILLIS, TimeUnit.MILLISECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } catch (ExecutionException | TimeoutException e) {
                // The loop looks again, and its caller reads the outcome.
            }
        }
        return false;
    }

    /** Ends after the given time. */
    public static CompletableFuture<Boolean> after(Duration pause) {
        return new CompletableFuture<Boolean>().completeOnTimeout(true, pause.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Ends a future as a stage ends. */
    public static void relay(CompletionStage<?> stage, CompletableFuture<@Nullable Object> to) {
        stage.whenComplete((value, failure) -> {
            if (failure == null) {
                to.complete(value);
            } else {
                to.completeExceptionally(cause(failure));
            }
        });
    }

    /** A plain future tells nobody when it ends. It is asked, ever less often, so that no thread waits for it. */
    public static CompletableFuture<@Nullable Object> polled(Future<?> plain, Executor executor) {
        CompletableFuture<@Nullable Object> outcome = new CompletableFuture<>();
        poll(plain, outcome, executor, SHORTEST_POLL_MICROS);
        return outcome;
    }

    private static void poll(
            Future<?> plain, CompletableFuture<@Nullable Object> outcome, Executor executor, long micros) {
        try {
            if (plain.isDone()) {
                outcome.complete(plain.get());
            } else {
                CompletableFuture.delayedExecutor(micros, TimeUnit.MICROSECONDS, executor)
                        .execute(() ->
                                poll(plain, outcome, executor, Math.min(micros + micros / 4, LONGEST_POLL_MICROS)));
            }
        } catch (InterruptedException e) {
            // The work has ended, and the interrupt says nothing of how.
            poll(plain, outcome, executor, micros);
            Thread.currentThread().interrupt();
        } catch (ExecutionException e) {
            outcome.completeExceptionally(e.getCause() == null ? e : e.getCause());
        } catch (RuntimeException e) {
            outcome.completeExceptionally(e);
        }
    }

    /** Threads for the application's code, however long it blocks. */
    public static Executor pool(String name) {
        return new GrowingPool(name);
    }

    /** One thread, which ignores the tasks that come after its shutdown. */
    public static ScheduledExecutorService timer(String name) {
        return new ScheduledThreadPoolExecutor(1, daemons(name), new ThreadPoolExecutor.DiscardPolicy());
    }

    /** Repeats a task until the timer's shutdown. A failure, such as a passing lack of heap, is logged and no end. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public static void repeat(ScheduledExecutorService timer, Duration interval, Runnable task) {
        Runnable logged = TaskUtils.decorateTaskWithErrorHandler(task, null, true);
        timer.scheduleWithFixedDelay(logged, interval.toNanos(), interval.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** A new thread for each task, for those that are rare and may block for long. */
    public static Executor threadEach(String name) {
        return task -> daemons(name).newThread(task).start();
    }

    /** Threads that do not keep the JVM alive. */
    public static ThreadFactory daemons(String name) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("idempotent-" + name + "-");
        threads.setDaemon(true);
        return threads;
    }
}
