package dev.forge.idempotent.store.redis.lettuce;

import dev.forge.idempotent.store.redis.link.Link;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SocketOptions.KeepAliveOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A client of our own, with the credentials, TLS and socket settings of the application's. That one takes up to a minute
 * to give up or come back, and meanwhile buffers without limit. Ours never reconnects or buffers by itself.
 */
public final class LettuceClient {

    private static final Duration MIN_CONNECT_TIMEOUT = Duration.ofSeconds(2);

    final IoThread io;
    final RedisClient redis;
    final Duration connectTimeout;
    final int maxRedirects;

    /** A quarter of the timeout, which leaves a silent connection's commands time to be sent on a new one. */
    final long watchesUntilNewConnection;

    /** {@code theirs} are the application's, if it has any. */
    public LettuceClient(@Nullable ClientResources theirs, ClientOptions options, Duration timeout) {
        io = new IoThread(theirs);
        connectTimeout = timeout.compareTo(MIN_CONNECT_TIMEOUT) > 0 ? timeout : MIN_CONNECT_TIMEOUT;
        watchesUntilNewConnection = timeout.dividedBy(4).dividedBy(Link.WATCH_INTERVAL);
        maxRedirects = options instanceof ClusterClientOptions cluster
                ? cluster.getMaxRedirects()
                : ClusterClientOptions.DEFAULT_MAX_REDIRECTS;
        redis = RedisClient.create(io.resources);
        redis.setOptions(options.mutate()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(socketLike(options.getSocketOptions()))
                .build());
    }

    /** {@code mutate} leaves out the user timeout, and on Lettuce 6 the times of the keep-alive. */
    private SocketOptions socketLike(SocketOptions theirs) {
        SocketOptions.Builder socket =
                theirs.mutate().connectTimeout(connectTimeout).tcpUserTimeout(theirs.getTcpUserTimeout());
        if (!theirs.isKeepAlive()) {
            // Firewalls drop idle connections that send no keep-alives.
            socket.keepAlive(KeepAliveOptions.builder()
                    .enable()
                    .idle(Duration.ofSeconds(30))
                    .interval(Duration.ofSeconds(5))
                    .build());
        } else if (hasOwnTimes(theirs.getKeepAlive())) {
            socket.keepAlive(theirs.getKeepAlive());
        }
        return socket.build();
    }

    /** If the application has set none, the operating system's times apply. */
    private static boolean hasOwnTimes(KeepAliveOptions keepAlive) {
        KeepAliveOptions plain = KeepAliveOptions.builder().build();
        return keepAlive.getCount() != plain.getCount()
                || !keepAlive.getIdle().equals(plain.getIdle())
                || !keepAlive.getInterval().equals(plain.getInterval());
    }

    /** The application's address with our timeout. */
    RedisURI copy(RedisURI theirs) {
        RedisURI.Builder uri = RedisURI.builder(theirs).withTimeout(connectTimeout);
        // Lettuce's own copy leaves these out.
        theirs.getSentinels().forEach(sentinel -> uri.withSentinel(copy(sentinel)));
        if (theirs.getSentinelMasterId() != null) {
            uri.withSentinelMasterId(theirs.getSentinelMasterId());
        }
        return uri.build();
    }

    /** Another server with the same settings. */
    static RedisURI at(RedisURI settings, String host, int port) {
        return RedisURI.builder(settings).withHost(host).withPort(port).build();
    }

    CompletableFuture<StatefulRedisConnection<byte[], byte[]>> open(RedisURI address) {
        return redis.connectAsync(ByteArrayCodec.INSTANCE, address).toCompletableFuture();
    }

    void close() {
        try {
            redis.shutdown(0, IoThread.CLOSE_SECONDS, TimeUnit.SECONDS);
        } finally {
            io.close();
        }
    }
}
