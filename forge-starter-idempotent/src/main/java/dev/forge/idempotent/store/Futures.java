package dev.forge.idempotent.store;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** What the store's asynchronous callers have in common. */
public final class Futures {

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

    /** Threads that do not keep the JVM alive. */
    public static ThreadFactory daemons(String name) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("idempotent-" + name + "-");
        threads.setDaemon(true);
        return threads;
    }
}
