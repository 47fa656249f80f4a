package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.support.Futures;
import io.lettuce.core.api.StatefulConnection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps a link's connection, and makes one attempt at a time to replace it. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing depends on a close.
final class LettuceConnector {

    private static final int ATTEMPT_SECONDS = 30;

    private final LettuceClient client;
    private final Runnable beforeUse;
    private volatile @Nullable StatefulConnection<byte[], byte[]> connection;
    private CompletableFuture<Void> attempt = CompletableFuture.completedFuture(null);
    private long drops;

    /** {@code beforeUse} runs when a new connection stands, before any command is sent on it. */
    LettuceConnector(LettuceClient client, Runnable beforeUse) {
        this.client = client;
        this.beforeUse = beforeUse;
    }

    @Nullable
    StatefulConnection<byte[], byte[]> connection() {
        return connection;
    }

    /** The attempt may end with no connection, if that was dropped meanwhile. */
    CompletableFuture<Void> connect() {
        return connectIf(fresh -> Futures.NOW);
    }

    /** Keeps the old connection unless the new one passes a check. */
    synchronized CompletableFuture<Void> connectIf(
            Function<StatefulConnection<byte[], byte[]>, CompletableFuture<?>> check) {
        if (attempt.isDone()) {
            long dropsBefore = drops;
            // Opening a channel can resolve names and load classes, which no caller's or I/O thread should wait for.
            attempt = CompletableFuture.completedFuture(true)
                    .thenComposeAsync(go -> client.connect(), client.io.resources.eventExecutorGroup())
                    .thenCompose(fresh -> check.apply(fresh)
                            .whenComplete((passed, failure) -> {
                                if (failure != null) {
                                    fresh.closeAsync();
                                }
                            })
                            .thenApply(passed -> fresh))
                    .thenAcceptAsync(fresh -> use(fresh, dropsBefore), client.io)
                    .orTimeout(ATTEMPT_SECONDS, TimeUnit.SECONDS);
        }
        return attempt;
    }

    /** The old connection closes at once, so that no write is confirmed by a server that we have left. */
    private void use(StatefulConnection<byte[], byte[]> fresh, long dropsBefore) {
        StatefulConnection<byte[], byte[]> unwanted = fresh;
        synchronized (this) {
            if (drops == dropsBefore) {
                beforeUse.run();
                unwanted = connection;
                connection = fresh;
            }
        }
        if (unwanted != null) {
            unwanted.closeAsync();
        }
    }

    /** Gives up the connection and the attempt under way, which may both lead to the wrong server. */
    void drop() {
        StatefulConnection<byte[], byte[]> old;
        synchronized (this) {
            drops++;
            attempt = CompletableFuture.completedFuture(null);
            old = connection;
            connection = null;
        }
        if (old != null) {
            old.closeAsync();
        }
    }
}
