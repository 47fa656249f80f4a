package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.redis.link.Traces;
import dev.forge.idempotent.support.Futures;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds out that no earlier release has used this Redis, so that calls need not look for its records. One search of the
 * application's keys shows what is stored. An instance that is alive, or starts later, shows in the script cache.
 *
 * <p>So "none" is good for a second, and calls that come closer together than that keep it fresh. A call after a pause
 * reads its former keys, which costs less than to ask all the time. A trace is final. A search that fails is tried
 * again on the next server.
 */
@SuppressWarnings("FutureReturnValueIgnored") // No call waits for a search.
final class NewInstallation {

    /** The probe that 0.1 and 0.2 send as they start, and the completion and the read of each. */
    static final List<String> SCRIPTS = List.of(
            "f4929168eb327bb5a932881da2814ff87849985e",
            "5717478a065a7ba4c7ef8b66c93e9fcc64b48ecd",
            "05f7b0b42d77de7f54d3dd87cb949a8568cdeb8f",
            "83982012dd6d7d3157f13cf091864b518f7d0a4d",
            "b053bd8e1a5b2d8cc8905ca4a7da8e2b6e510592");

    private static final long GOOD_FOR_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** What is known of the servers of one epoch, from a search that began at that time. */
    private record Finding(long epoch, boolean none, long at) {}

    private final Traces.@Nullable Finder finder;
    private final LongSupplier epoch;
    private final LongSupplier nanoTime;
    private final AtomicBoolean searching = new AtomicBoolean();

    private volatile @Nullable Finding latest;
    private volatile boolean traced;
    private volatile long lastUnanswered;

    /** @param finder null if an earlier release is always to be expected */
    NewInstallation(Traces.@Nullable Finder finder, LongSupplier epoch, LongSupplier nanoTime) {
        this.finder = finder;
        this.epoch = epoch;
        this.nanoTime = nanoTime;
        this.lastUnanswered = nanoTime.getAsLong() - GOOD_FOR_NANOS;
    }

    /** Whether the store had no trace within the last second. */
    boolean isClear() {
        Finding known = latest;
        if (known == null || known.epoch() != epoch.getAsLong()) {
            search(new Traces(SCRIPTS, NewInstallation::isOfEarlierRelease), known);
            return false;
        }
        if (!known.none()) {
            return false;
        }
        long now = nanoTime.getAsLong();
        long age = now - known.at();
        if (age > GOOD_FOR_NANOS / 2 && !searching.get()) {
            if (age < GOOD_FOR_NANOS || now - lastUnanswered < GOOD_FOR_NANOS) {
                search(new Traces(SCRIPTS, null), known);
            }
            lastUnanswered = now;
        }
        return age < GOOD_FOR_NANOS;
    }

    /** The starter's own notes, such as the switch, have a time or zero as their owner, and so no mark. */
    private static boolean isOfEarlierRelease(StoredRecord record) {
        return record.mark() != StoredRecord.MARK && record.mark() != 0;
    }

    /** One at a time, and only if no other has ended since the caller looked, whose trace this one could overwrite. */
    private void search(Traces traces, @Nullable Finding seen) {
        if (finder == null || traced || !searching.compareAndSet(false, true)) {
            return;
        }
        if (!Objects.equals(seen, latest)) {
            searching.set(false);
            return;
        }
        long in = seen != null && traces.records() == null ? seen.epoch() : epoch.getAsLong();
        long at = nanoTime.getAsLong();
        Futures.NOW.thenCompose(now -> finder.isFreeOf(traces)).whenComplete((none, failure) -> {
            traced = failure == null && !none;
            latest = new Finding(in, failure == null && none, at);
            searching.set(false);
        });
    }
}
