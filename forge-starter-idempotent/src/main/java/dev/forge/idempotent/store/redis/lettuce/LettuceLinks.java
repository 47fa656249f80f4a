package dev.forge.idempotent.store.redis.lettuce;

import dev.forge.idempotent.store.redis.link.Link;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;

/** Makes links through Lettuce. This is the one class that reads a private field of it. */
public final class LettuceLinks {

    private LettuceLinks() {}

    /** A link with the settings of the application's client, or null if that has no address, as under a static list of replicas. */
    public static @Nullable Link like(
            AbstractRedisClient theirs, boolean viaReplica, Duration timeout, Runnable nextEpoch) {
        Object address = address(theirs);
        if (address instanceof Iterable<?> nodes) {
            List<RedisURI> seeds = new ArrayList<>();
            nodes.forEach(seed -> seeds.add((RedisURI) seed));
            return toCluster(new LettuceClient(theirs.getResources(), theirs.getOptions(), timeout), seeds, nextEpoch);
        }
        if (address instanceof RedisURI uri
                && (uri.getHost() != null
                        || uri.getSocket() != null
                        || !uri.getSentinels().isEmpty())) {
            return toPrimary(
                    new LettuceClient(theirs.getResources(), theirs.getOptions(), timeout), uri, viaReplica, nextEpoch);
        }
        return null;
    }

    public static Link toCluster(LettuceClient client, List<RedisURI> seeds, Runnable nextEpoch) {
        return new LettuceLink(
                client,
                new ClusterTopology(client, seeds.stream().map(client::copy).toList(), nextEpoch));
    }

    /** {@code viaReplica} says that the address may be that of a replica, which knows its primary. */
    public static Link toPrimary(LettuceClient client, RedisURI address, boolean viaReplica, Runnable nextEpoch) {
        return new LettuceLink(client, new SinglePrimary(client, List.of(client.copy(address)), viaReplica, nextEpoch));
    }

    /** A link to whichever of the nodes is the primary. */
    public static Link toPrimaryAmong(LettuceClient client, List<RedisURI> nodes, Runnable nextEpoch) {
        return new LettuceLink(
                client,
                new SinglePrimary(client, nodes.stream().map(client::copy).toList(), true, nextEpoch));
    }

    /**
     * Lettuce has no getter for a client's address, and the factory's getters are no substitute: for a static list of
     * replicas they answer localhost, and for a factory made from a plain {@code RedisConfiguration} they omit the user.
     */
    private static @Nullable Object address(AbstractRedisClient theirs) {
        String name = theirs instanceof RedisClusterClient ? "initialUris" : "redisURI";
        DirectFieldAccessor fields = new DirectFieldAccessor(theirs);
        if (fields.isReadableProperty(name)) {
            return fields.getPropertyValue(name);
        }
        LogFactory.getLog(LettuceLinks.class)
                .warn(theirs.getClass().getName() + " has no field " + name + ", so @Idempotent uses the application's"
                        + " connections, which is slower. Upgrade the starter to match this version of Lettuce.");
        return null;
    }
}
