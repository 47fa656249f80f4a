package dev.forge.idempotent.store.redis.lettuce;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Hears from one Sentinel of a new primary. After a planned failover the old one takes writes for ten more seconds and
 * then discards them, so its connection gives no sign that anything is wrong.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed subscription is tried again.
final class SentinelSubscription extends RedisPubSubAdapter<String, String> {

    /** Its words: the name, the old host and port, the new host and port. */
    private static final String SWITCHED = "+switch-master";

    /**
     * Comes earlier, before the other replicas are told. Its words: "slave", an id, the new host and port, "@", the name,
     * the old host and port.
     */
    private static final String PROMOTED = "+promoted-slave";

    private final RedisClient client;
    private final RedisURI sentinel;
    private final String name;
    private final ObjIntConsumer<String> onNewPrimary;
    private final Runnable afterGap;
    private volatile @Nullable CompletableFuture<StatefulRedisPubSubConnection<String, String>> subscription;

    /** {@code afterGap} runs on each subscription but the first, since a failover may have gone unheard. */
    SentinelSubscription(
            RedisClient client,
            RedisURI sentinel,
            String name,
            ObjIntConsumer<String> onNewPrimary,
            Runnable afterGap) {
        this.client = client;
        this.sentinel = sentinel;
        this.name = name;
        this.onNewPrimary = onNewPrimary;
        this.afterGap = afterGap;
    }

    /** Subscribes, unless the last subscription stands or is on its way. */
    synchronized void keepUp() {
        CompletableFuture<StatefulRedisPubSubConnection<String, String>> last = subscription;
        if (last != null && !last.isCompletedExceptionally()) {
            if (!last.isDone() || last.join().isOpen()) {
                return;
            }
            last.join().closeAsync();
        }
        subscription = client.connectPubSubAsync(StringCodec.UTF8, sentinel)
                .toCompletableFuture()
                .thenCompose(this::subscribe)
                .whenComplete((connection, failure) -> {
                    if (failure == null && last != null) {
                        afterGap.run();
                    }
                });
    }

    private CompletableFuture<StatefulRedisPubSubConnection<String, String>> subscribe(
            StatefulRedisPubSubConnection<String, String> connection) {
        connection.addListener(this);
        return connection
                .async()
                .subscribe(SWITCHED, PROMOTED)
                .toCompletableFuture()
                .orTimeout(sentinel.getTimeout().toNanos(), TimeUnit.NANOSECONDS)
                .whenComplete((subscribed, failure) -> {
                    if (failure != null) {
                        connection.closeAsync();
                    }
                })
                .thenApply(subscribed -> connection);
    }

    @Override
    public void message(String channel, String message) {
        String[] words = message.split(" ", -1);
        boolean switched = channel.equals(SWITCHED);
        int host = switched ? 3 : 2;
        if (words[switched ? 0 : 5].equals(name)) {
            onNewPrimary.accept(words[host], Integer.parseInt(words[host + 1]));
        }
    }
}
