package dev.forge.idempotent.store.redis.lettuce;

import dev.forge.idempotent.support.Futures;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps one connection, knows whether it is answering, and makes one attempt at a time to replace it. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing depends on a close.
final class LettuceConnector {

    private static final int ATTEMPT_SECONDS = 30;

    private final IoThread io;
    private final Supplier<CompletableFuture<StatefulRedisConnection<byte[], byte[]>>> open;
    private final Function<StatefulRedisConnection<byte[], byte[]>, CompletableFuture<Runnable>> prepare;

    private volatile @Nullable StatefulRedisConnection<byte[], byte[]> connection;
    private volatile @Nullable LettuceCommand lastSent;
    private volatile boolean replied;

    private CompletableFuture<Void> attempt = CompletableFuture.completedFuture(null);
    private boolean closed;

    /** {@code prepare} is given each new connection, and answers with what must run before a command is sent on it. */
    LettuceConnector(
            IoThread io,
            Supplier<CompletableFuture<StatefulRedisConnection<byte[], byte[]>>> open,
            Function<StatefulRedisConnection<byte[], byte[]>, CompletableFuture<Runnable>> prepare) {
        this.io = io;
        this.open = open;
        this.prepare = prepare;
    }

    @Nullable
    StatefulRedisConnection<byte[], byte[]> connection() {
        return connection;
    }

    void noteSent(LettuceCommand command) {
        lastSent = command;
    }

    void noteReply() {
        replied = true;
    }

    boolean hasReply() {
        return replied;
    }

    /** Whether a reply has come since the last time that this was asked. */
    boolean takeReply() {
        boolean some = replied;
        replied = false;
        return some;
    }

    /** Replies come in order, so the last command tells. */
    boolean awaitsReply() {
        LettuceCommand last = lastSent;
        return last != null && !last.isDone();
    }

    /** The attempt may end with no connection, if that was dropped meanwhile. */
    CompletableFuture<Void> connect() {
        return replaceIf(fresh -> Futures.NOW, () -> true);
    }

    /** Keeps an open connection unless a new one passes a check and is then still wanted. */
    synchronized CompletableFuture<Void> replaceIf(
            Function<StatefulRedisConnection<byte[], byte[]>, CompletableFuture<?>> check, BooleanSupplier wanted) {
        if (closed) {
            return CompletableFuture.failedFuture(new IllegalStateException("the connection was closed"));
        }
        if (attempt.isDone()) {
            CompletableFuture<Void> mine = new CompletableFuture<Void>().orTimeout(ATTEMPT_SECONDS, TimeUnit.SECONDS);
            attempt = mine;
            // Opening a channel can resolve names and load classes, which no caller's or I/O thread should wait for.
            Futures.NOW
                    .thenComposeAsync(go -> open.get(), io.resources.eventExecutorGroup())
                    .thenCompose(fresh -> check.apply(fresh)
                            .thenCompose(passed -> prepare.apply(fresh))
                            .thenAcceptAsync(beforeUse -> use(fresh, beforeUse, mine, wanted), io)
                            .whenComplete((used, failure) -> {
                                if (failure != null) {
                                    fresh.closeAsync();
                                }
                            }))
                    .whenComplete((used, failure) -> {
                        if (failure == null) {
                            mine.complete(null);
                        } else {
                            mine.completeExceptionally(failure);
                        }
                    });
        }
        return attempt;
    }

    /** The old connection closes at once, so that no write is confirmed by a server that we have left. */
    @SuppressWarnings("ReferenceEquality") // The question is whether it is the same attempt.
    private void use(
            StatefulRedisConnection<byte[], byte[]> fresh,
            Runnable beforeUse,
            CompletableFuture<Void> mine,
            BooleanSupplier wanted) {
        StatefulRedisConnection<byte[], byte[]> unwanted = fresh;
        synchronized (this) {
            StatefulRedisConnection<byte[], byte[]> old = connection;
            if (attempt == mine && (old == null || !old.isOpen() || wanted.getAsBoolean())) {
                beforeUse.run();
                unwanted = old;
                connection = fresh;
            }
        }
        if (unwanted != null) {
            unwanted.closeAsync();
        }
    }

    /** Gives up the connection and the attempt under way, which may both lead to the wrong server. */
    void drop() {
        StatefulRedisConnection<byte[], byte[]> old;
        CompletableFuture<Void> abandoned;
        synchronized (this) {
            abandoned = attempt;
            attempt = CompletableFuture.completedFuture(null);
            old = connection;
            connection = null;
        }
        if (old != null) {
            old.closeAsync();
        }
        abandoned.complete(null);
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        drop();
    }
}
