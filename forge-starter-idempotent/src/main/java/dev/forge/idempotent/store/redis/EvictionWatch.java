package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.spi.RecordStore.Eviction;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Follows whether the servers drop keys when they are full, and how many. Proxies and ACLs may deny the question. */
final class EvictionWatch {

    static final Duration INTERVAL = Duration.ofSeconds(3);

    private static final Pattern EVICTING = Pattern.compile("maxmemory_policy[:=]((?:volatile|allkeys)-[a-z]+)");

    /** Spring Data answers for a whole Cluster at once, with each node's address before the name. */
    private static final Pattern EVICTED = Pattern.compile("(?<![^\\s{])([^\\s{]*\\.)?evicted_keys[:=](\\d{1,18})");

    private static final long WARNING_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** A server that has not answered for this long is no longer a primary. */
    private static final long STALE_NANOS = INTERVAL.multipliedBy(10).toNanos();

    private static final Log log = LogFactory.getLog(RedisRecordStore.class);

    private record Policy(String name, long seenAt) {}

    private final Map<String, Policy> evicting = new HashMap<>();
    private final Map<String, Long> counts = new HashMap<>();
    private long evicted;
    private long reported;
    private long warnedAt = System.nanoTime() - WARNING_NANOS;

    synchronized Eviction current() {
        return new Eviction(
                evicting.values().stream().map(Policy::name).findAny().orElse(null), evicted);
    }

    /** Takes one server's {@code INFO}. */
    synchronized void read(String server, String info) {
        long now = System.nanoTime();
        boolean warned = !evicting.isEmpty();
        evicting.remove(server);
        evicting.values().removeIf(policy -> now - policy.seenAt() > STALE_NANOS);
        Matcher policy = EVICTING.matcher(info);
        if (policy.find()) {
            evicting.put(server, new Policy(policy.group(1), now));
            if (!warned) {
                log.warn("Redis has maxmemory-policy " + policy.group(1) + ", so when it is full it drops idempotency"
                        + " records and their duplicates run again. Set maxmemory-policy to noeviction.");
            }
        }
        EVICTED.matcher(info)
                .results()
                .forEach(found -> count(server + found.group(1), Long.parseLong(found.group(2))));
        if (evicted > reported && now - warnedAt >= WARNING_NANOS) {
            log.warn(
                    "Redis has evicted " + (evicted - reported) + " keys. If idempotency records were among them, their"
                            + " duplicates can run again. Give Redis more memory, and set maxmemory-policy to noeviction.");
            reported = evicted;
            warnedAt = now;
        }
    }

    /** What a server had evicted before our first look does not count. After a restart it counts from zero. */
    private void count(String server, long total) {
        Long before = counts.put(server, total);
        if (before != null) {
            evicted += total >= before ? total - before : total;
        }
    }
}
