package dev.forge.idempotent.store.redis;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;

/**
 * A client of our own, with the addresses, credentials and TLS settings of the application's. That one takes up
 * to a minute to give up or come back, and meanwhile buffers without limit. Ours leaves both to the {@link Breaker}.
 */
abstract class LettuceClient {

    /** What a client tells its link about the servers. */
    interface Listener {

        /** Replies may come from another server from now on, though the connection is the same. */
        void serverChanged();

        /** The connection leads to a server that is no longer the primary, and must not be used again. */
        void primaryMoved();

        /** The connection may no longer lead to the primary. */
        void connectionInDoubt();
    }

    private static final Duration MIN_CONNECT_TIMEOUT = Duration.ofSeconds(2);

    final IoThread io;

    LettuceClient(IoThread io) {
        this.io = io;
    }

    /**
     * Returns null for a client whose address cannot be had, as under a static list of replicas.
     *
     * @param viaReplica whether the address may be that of a replica, which knows its primary
     */
    static @Nullable LettuceClient like(AbstractRedisClient theirs, boolean viaReplica, Duration timeout) {
        Object address = field(theirs, theirs instanceof RedisClusterClient ? "initialUris" : "redisURI");
        return of(theirs.getResources(), address, theirs.getOptions(), viaReplica, timeout);
    }

    /** {@code address} is a {@link RedisURI}, or those of a Cluster's nodes. */
    static @Nullable LettuceClient of(
            @Nullable ClientResources theirs,
            @Nullable Object address,
            ClientOptions wanted,
            boolean viaReplica,
            Duration timeout) {
        Duration connectTimeout = timeout.compareTo(MIN_CONNECT_TIMEOUT) > 0 ? timeout : MIN_CONNECT_TIMEOUT;
        ClientOptions options = wanted.mutate()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(socketLike(wanted.getSocketOptions(), connectTimeout))
                .build();
        if (address instanceof Iterable<?> nodes) {
            List<RedisURI> seeds = new ArrayList<>();
            nodes.forEach(seed -> seeds.add(copy((RedisURI) seed, connectTimeout)));
            return new ClusterClient(new IoThread(theirs), seeds, options);
        }
        if (address instanceof RedisURI uri
                && (uri.getHost() != null
                        || uri.getSocket() != null
                        || !uri.getSentinels().isEmpty())) {
            return new PrimaryClient(new IoThread(theirs), copy(uri, connectTimeout), options, viaReplica);
        }
        return null;
    }

    abstract AbstractRedisClient client();

    /** Opens a connection to the primary, or to those of a Cluster. */
    abstract CompletableFuture<StatefulConnection<byte[], byte[]>> connect();

    abstract void listen(Listener listener);

    /** See {@link Link#watch}. */
    void watch() {}

    final void close() {
        try {
            client().shutdown(0, IoThread.CLOSE_SECONDS, TimeUnit.SECONDS);
        } finally {
            io.close();
        }
    }

    /** Without keep-alives, a firewall forgets an idle connection and the next call takes that for an outage. */
    private static SocketOptions socketLike(SocketOptions theirs, Duration connectTimeout) {
        SocketOptions.Builder socket = theirs.mutate().connectTimeout(connectTimeout);
        if (!theirs.isKeepAlive()) {
            socket.keepAlive(SocketOptions.KeepAliveOptions.builder()
                    .enable()
                    .idle(Duration.ofSeconds(30))
                    .interval(Duration.ofSeconds(5))
                    .build());
        }
        return socket.build();
    }

    /**
     * Lettuce has no getter for a client's address, and the factory's getters are no substitute: for a static list of
     * replicas they answer localhost, and for a factory made from a plain {@code RedisConfiguration} they omit the user.
     */
    private static @Nullable Object field(AbstractRedisClient client, String name) {
        DirectFieldAccessor fields = new DirectFieldAccessor(client);
        if (fields.isReadableProperty(name)) {
            return fields.getPropertyValue(name);
        }
        LogFactory.getLog(RedisRecordStore.class)
                .warn(client.getClass().getName() + " has no field " + name + ", so @Idempotent uses the application's"
                        + " connections, which is slower. Upgrade the starter to match this version of Lettuce.");
        return null;
    }

    private static RedisURI copy(RedisURI theirs, Duration timeout) {
        RedisURI.Builder uri = RedisURI.builder(theirs).withTimeout(timeout);
        // Lettuce's own copy leaves these out.
        theirs.getSentinels().forEach(sentinel -> uri.withSentinel(copy(sentinel, timeout)));
        if (theirs.getSentinelMasterId() != null) {
            uri.withSentinelMasterId(theirs.getSentinelMasterId());
        }
        return uri.build();
    }
}
