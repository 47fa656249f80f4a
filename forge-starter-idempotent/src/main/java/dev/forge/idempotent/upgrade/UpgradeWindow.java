package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.support.Futures;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/**
 * Knows for how long records of an earlier release can be left: until {@code overlap} and their own lifetime have passed
 * since this release took over.
 *
 * <p>A marker in the store holds that time, so that a restart does not begin the window anew. It is a lease, which the
 * running instances renew. If it runs out, no instance of this release was up, and an earlier one may have been, as after
 * a rollback. The next start then begins a new window.
 */
@SuppressWarnings("FutureReturnValueIgnored") // After a failure, the next beat asks again.
final class UpgradeWindow implements SmartLifecycle {

    /** Longer than a restart, and shorter than a rollback and the next deploy. */
    private static final Duration LEASE = Duration.ofMinutes(2);

    private static final Duration BEAT = Duration.ofSeconds(30);

    private final Digest key;
    private final @Nullable RecordStore store;
    private final GlobalSwitch globalSwitch;
    private final Clock clock;
    private final Duration overlap;

    /** Its owner is the time, in milliseconds since 1970. */
    private volatile @Nullable StoredRecord marker;

    private volatile @Nullable CompletableFuture<Boolean> nextBeat;

    /**
     * @param store null if it begins empty, as one in memory does. Only the ledger's rows can then be left
     * @param overlap how long instances of an earlier release can run beside this one
     */
    UpgradeWindow(Digest key, @Nullable RecordStore store, GlobalSwitch globalSwitch, Clock clock, Duration overlap) {
        this.key = key;
        this.store = store;
        this.globalSwitch = globalSwitch;
        this.clock = clock;
        this.overlap = overlap;
        this.marker = store == null ? fromNow() : null;
    }

    boolean storeOutlivesInstances() {
        return store != null;
    }

    /** Whether a record with this lifetime can be left. While the marker is not known, it can. */
    boolean mayRemain(Duration life) {
        StoredRecord known = marker;
        return known == null || clock.millis() < known.owner() + overlap.toMillis() + life.toMillis();
    }

    private StoredRecord fromNow() {
        return StoredRecord.running(clock.millis(), Fingerprint.NONE);
    }

    private void beat(RecordStore shared) {
        CompletableFuture<Boolean> next = Futures.after(BEAT);
        nextBeat = next;
        next.thenRun(() -> {
            if (isRunning()) {
                beat(shared);
            }
        });
        if (!globalSwitch.needsStore()) {
            return;
        }
        StoredRecord known = marker;
        if (known == null) {
            adopt(shared);
        } else {
            shared.renew(key, known, LEASE).thenAccept(held -> {
                if (held == RecordStore.Held.BY_ANOTHER) {
                    adopt(shared);
                }
            });
        }
    }

    private void adopt(RecordStore shared) {
        StoredRecord own = fromNow();
        shared.claim(key, own, LEASE).thenAccept(found -> {
            marker = found.orElse(own);
            found.ifPresent(earlier -> shared.renew(key, earlier, LEASE));
        });
    }

    /** After the store has connected. */
    @Override
    public int getPhase() {
        return 2;
    }

    @Override
    public void start() {
        if (store != null) {
            beat(store);
        }
    }

    @Override
    public void stop() {
        CompletableFuture<Boolean> next = nextBeat;
        nextBeat = null;
        if (next != null) {
            next.cancel(false);
        }
    }

    @Override
    public boolean isRunning() {
        return nextBeat != null;
    }
}
