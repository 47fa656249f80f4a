package dev.forge.idempotent.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.spi.RecordStore.Eviction;
import dev.forge.idempotent.store.redis.link.Link;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Opens the link to Redis, closes it while the application is stopped, and replaces it when the settings may be new. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing depends on a close.
final class LinkLifecycle {

    private final LinkSource source;
    private final String prefix;
    private final Duration timeout;
    private final AtomicLong epoch = new AtomicLong();
    private final EvictionWatch evictions = new EvictionWatch();
    private final AtomicBoolean replacing = new AtomicBoolean();
    private volatile @Nullable Breaker current;
    private volatile @Nullable Breaker latest;
    private boolean closed;

    LinkLifecycle(LinkSource source, String prefix, Duration timeout) {
        this.source = source;
        this.prefix = prefix;
        this.timeout = timeout;
    }

    /** A call that comes before the start or after a stop, as from a bean's destroy method, is guarded too. */
    Breaker breaker() {
        Breaker open = current;
        return open == null ? openOnDemand() : open;
    }

    private synchronized Breaker openOnDemand() {
        Breaker meanwhile = current;
        // Only a cold JVM needs the wait. Later, the thread may be one that must not block.
        return meanwhile == null ? replace(latest == null) : meanwhile;
    }

    synchronized void open() {
        if (!closed && (current == null || source.isOutdated())) {
            replace(true);
        }
    }

    private Breaker replace(boolean awaitContact) {
        Link link = source.link(timeout, this::lost);
        // The braces are a hash tag, which puts the probe on the same shard of a Cluster as the key.
        Breaker fresh = new Breaker(
                link, timeout, key -> (prefix + '{' + new String(key, UTF_8) + '}').getBytes(UTF_8), this::nextEpoch);

        if (awaitContact) {
            fresh.awaitFirstContact(prefix.getBytes(UTF_8));
        } else if (latest != null) {
            fresh.inheritTrouble(latest);
        }
        Breaker old = current;
        // The new settings may lead to another server.
        nextEpoch();
        latest = fresh;
        current = fresh;
        if (fresh.trouble().isPresent()) {
            // The other instances may be waiting to write back to this server.
            fresh.afterLoss();
        }
        link.watch();
        link.readInfo(evictions::read);
        fresh.repeat(Link.WATCH_INTERVAL, link::watch);
        fresh.repeat(Link.WATCH_INTERVAL, this::followFactory);
        fresh.repeat(EvictionWatch.INTERVAL, () -> link.readInfo(evictions::read));
        if (old != null) {
            Futures.after(timeout).thenRunAsync(old::close, Futures.threadEach("redis"));
        }
        return fresh;
    }

    /** An application may stop and start its factory alone, for a new password or address, and no event tells of it. */
    private void followFactory() {
        if (source.isOutdated() && replacing.compareAndSet(false, true)) {
            Futures.threadEach("redis").execute(() -> {
                try {
                    reopen();
                } finally {
                    replacing.set(false);
                }
            });
        }
    }

    private synchronized void reopen() {
        if (current != null) {
            open();
        }
    }

    synchronized void stop() {
        Breaker open = current;
        if (open != null && !closed) {
            open.close();
            current = null;
        }
    }

    /** From now on the closed breaker turns every command away. */
    synchronized void close() {
        stop();
        closed = true;
        current = latest;
    }

    private void lost() {
        nextEpoch();
        Breaker open = current;
        if (open != null) {
            open.afterLoss();
        }
    }

    /** During the first contact there is no earlier server whose records could be lost. */
    private void nextEpoch() {
        if (latest != null) {
            epoch.incrementAndGet();
        }
    }

    long epoch() {
        return epoch.get();
    }

    Eviction eviction() {
        return evictions.current();
    }

    /** While the application is stopped, what was wrong at the stop. */
    Optional<String> trouble() {
        Breaker last = latest;
        return last == null ? Optional.empty() : last.trouble();
    }
}
