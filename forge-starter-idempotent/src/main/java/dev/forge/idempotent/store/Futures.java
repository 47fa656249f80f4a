package dev.forge.idempotent.store;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.scheduling.support.TaskUtils;

/** What the store's asynchronous callers have in common. */
public final class Futures {

    private Futures() {}

    /** The failure itself, without the wrapper that a dependent stage puts around it. */
    public static Throwable cause(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    /** Waits through interrupts, which it keeps, and throws an unchecked failure as it is. */
    public static <T> T await(CompletableFuture<T> future) {
        Linger.on(future);
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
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
