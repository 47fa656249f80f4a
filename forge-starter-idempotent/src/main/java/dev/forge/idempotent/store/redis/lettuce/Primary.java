package dev.forge.idempotent.store.redis.lettuce;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.forge.idempotent.store.redis.link.Replication;
import dev.forge.idempotent.support.Futures;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The primary of one shard, and our connections to it. A new connection for claims is used only after the server has told
 * its replication id, so a loss is known before the first claim goes there. A server that does not tell counts as a new one.
 */
@SuppressWarnings("FutureReturnValueIgnored") // What fails is tried again at a later watch.
final class Primary {

    /** One watch without a reply proves nothing, since the command may have been sent just before it. */
    private static final int WATCHES_UNTIL_DOUBT = 2;

    final String name;
    final LettuceConnector claims;
    final LettuceConnector bulk;
    final Replication replication = new Replication();

    private final LettuceClient client;
    private final Consumer<Primary> onLoss;

    private volatile CompletableFuture<?> poll = Futures.NOW;
    private volatile boolean demoted;
    private volatile int silentWatches;

    /** {@code onLoss} runs when the server may lack what was written to this shard. */
    Primary(
            String name,
            LettuceClient client,
            Supplier<CompletableFuture<StatefulRedisConnection<byte[], byte[]>>> open,
            Consumer<Primary> onLoss) {
        this.name = name;
        this.client = client;
        this.onLoss = onLoss;
        this.bulk = new LettuceConnector(client.io, open, fresh -> completedFuture(() -> {}));
        this.claims = new LettuceConnector(
                client.io, open, fresh -> identify(fresh).thenApply(info -> () -> switchedTo(info)));
    }

    /** Answers with no text where the server refuses the question. */
    private CompletableFuture<String> replicationInfo(StatefulRedisConnection<byte[], byte[]> connection) {
        if (!replication.canBeRead()) {
            return completedFuture("");
        }
        return connection.async().info("replication").toCompletableFuture().exceptionallyCompose(failure -> {
            if (Futures.cause(failure) instanceof RedisCommandExecutionException) {
                replication.failed(failure);
                return completedFuture("");
            }
            if (replication.ids().isEmpty() && !connection.isOpen() && !connection.equals(claims.connection())) {
                // Some proxies close the connection at a command that they do not know.
                replication.deny();
            }
            return CompletableFuture.failedFuture(failure);
        });
    }

    private CompletableFuture<String> identify(StatefulRedisConnection<byte[], byte[]> fresh) {
        return replicationInfo(fresh).orTimeout(client.connectTimeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    private void switchedTo(String info) {
        if (Replication.hasId(info)) {
            note(info);
        } else {
            onLoss.accept(this);
        }
        silentWatches = 0;
        // Otherwise large results would go on to the server that the claims have left.
        bulk.drop();
    }

    private void note(String info) {
        demoted = info.contains("role:slave");
        if (replication.update(info)) {
            onLoss.accept(this);
        }
    }

    /** Reads the replication id on the connection for claims. */
    private CompletableFuture<?> ask(StatefulRedisConnection<byte[], byte[]> connection) {
        return replicationInfo(connection).thenAccept(info -> {
            claims.noteReply();
            if (connection.equals(claims.connection())) {
                note(info);
            }
        });
    }

    /** Counts watches and not time, so that a pause of this JVM does not look like a silent server. */
    void watch(boolean pollIsDue) {
        StatefulRedisConnection<byte[], byte[]> connection = open();
        if (connection == null) {
            if (pollIsDue && replication.canBeRead()) {
                claims.connect();
            }
            return;
        }
        silentWatches = claims.takeReply() || !isAwaited() ? 0 : silentWatches + 1;
        if (silentWatches >= Math.max(WATCHES_UNTIL_DOUBT, client.watchesUntilNewConnection)) {
            // A firewall or a proxy may be swallowing this connection. If it is the server that hangs, so does the new
            // one.
            claims.replaceIf(fresh -> Futures.NOW, () -> silentWatches > 0 && !claims.hasReply());
        }
        if (pollIsDue && poll.isDone() && replication.canBeRead()) {
            poll = ask(connection);
        }
    }

    private boolean isAwaited() {
        return !poll.isDone() || claims.awaitsReply();
    }

    /** The connection for claims, unless it has closed. */
    @Nullable
    StatefulRedisConnection<byte[], byte[]> open() {
        StatefulRedisConnection<byte[], byte[]> connection = claims.connection();
        return connection != null && connection.isOpen() ? connection : null;
    }

    /** Whether another server may have taken its place. */
    boolean isInDoubt() {
        return demoted || silentWatches >= WATCHES_UNTIL_DOUBT || open() == null;
    }

    void readInfo(BiConsumer<String, String> reader) {
        StatefulRedisConnection<byte[], byte[]> connection = open();
        if (connection != null && replication.canBeRead() && !isInDoubt()) {
            connection.async().info().thenAccept(info -> reader.accept(name, info));
        }
    }

    CompletableFuture<Boolean> isSteady() {
        StatefulRedisConnection<byte[], byte[]> connection = open();
        return connection == null
                ? claims.connect().thenApply(connected -> false)
                : ask(connection).thenApply(asked -> !demoted && !replication.hasJustLostAReplica());
    }

    /** Commands that are on their way fail, and are sent again to wherever their keys are now. */
    void close() {
        claims.close();
        bulk.close();
    }
}
