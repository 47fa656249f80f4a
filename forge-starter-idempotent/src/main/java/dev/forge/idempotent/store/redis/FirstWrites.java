package dev.forge.idempotent.store.redis;

import static java.util.stream.Collectors.toMap;

import dev.forge.idempotent.store.redis.link.Link;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Waits for each shard's first write after a loss. A server can tell its new id long before it takes writes: it loads its
 * data, rejoins its Cluster, or waits for a replica. No instance can write back meanwhile, so the grace period would pass
 * unused. A first write that comes late therefore starts another epoch.
 */
final class FirstWrites {

    private static final long LATE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** Enough to meet every shard that has a hundredth of the slots. */
    private static final int CANDIDATES = 1000;

    private final Link link;
    private final IntFunction<byte[]> probeKey;
    private final Runnable nextEpoch;

    /** Keys and not names of shards, since a failover changes the names. */
    private volatile List<byte[]> awaited = List.of();

    private long lostAt;

    FirstWrites(Link link, IntFunction<byte[]> probeKey, Runnable nextEpoch) {
        this.link = link;
        this.probeKey = probeKey;
        this.nextEpoch = nextEpoch;
    }

    synchronized void awaitAll() {
        lostAt = System.nanoTime();
        Map<String, byte[]> byShard = IntStream.range(0, CANDIDATES)
                .mapToObj(probeKey)
                .collect(toMap(link::shardOf, key -> key, (first, later) -> first));
        awaited = List.copyOf(byShard.values());
    }

    /** A key to probe on each shard that has taken no write yet. */
    List<byte[]> awaited() {
        return awaited;
    }

    /** Must be told before the write's reply is handed on. */
    void taken(byte[] key) {
        if (!awaited.isEmpty()) {
            takenBy(link.shardOf(key));
        }
    }

    private synchronized void takenBy(String shard) {
        List<byte[]> others =
                awaited.stream().filter(key -> !link.shardOf(key).equals(shard)).toList();
        if (others.size() < awaited.size() && System.nanoTime() - lostAt > LATE_NANOS) {
            nextEpoch.run();
        }
        awaited = others;
    }
}
