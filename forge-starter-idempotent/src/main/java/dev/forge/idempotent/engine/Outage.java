package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Turns the store's failures into one report of an outage's start, some of its progress, and one of its end. */
final class Outage {

    private static final long REPORT_NANOS = Duration.ofSeconds(30).toNanos();

    private final RecordStore store;
    private final Observer observer;
    private final LongSupplier nanoTime;
    private final LongAdder affected = new LongAdder();
    private final LongAdder dropped = new LongAdder();
    private volatile @Nullable String reason;
    private volatile boolean failedSinceCheck;
    private volatile boolean everAnswered;
    private long startedAt;
    private long reportedAt;

    Outage(RecordStore store, Observer observer, LongSupplier nanoTime) {
        this.store = store;
        this.observer = observer;
        this.nanoTime = nanoTime;
    }

    /** Returns the outage behind a failure, or null. Any other failure means an unreadable record, which no retry mends. */
    static @Nullable StoreUnavailableException of(@Nullable Throwable failure) {
        return failure != null && Futures.cause(failure) instanceof StoreUnavailableException outage ? outage : null;
    }

    void note(StoreUnavailableException failure) {
        failedSinceCheck = true;
        if (reason == null) {
            start(String.valueOf(failure.getMessage()));
        }
    }

    void noteAnswer() {
        // Every call passes here, and a write would have their cores contend for the field.
        if (!everAnswered) {
            everAnswered = true;
        }
    }

    boolean hasEverAnswered() {
        return everAnswered;
    }

    void countAffected() {
        affected.increment();
    }

    void countDropped() {
        dropped.increment();
    }

    Optional<String> reason() {
        return Optional.ofNullable(reason);
    }

    private synchronized void start(String cause) {
        if (reason == null) {
            reason = cause;
            startedAt = nanoTime.getAsLong();
            reportedAt = startedAt;
            observer.outageStarted(cause);
        }
    }

    synchronized void check() {
        Optional<String> trouble = store.trouble();
        trouble.ifPresent(this::start);
        if (reason == null) {
            return;
        }
        long now = nanoTime.getAsLong();
        Duration duration = Duration.ofNanos(now - startedAt);
        if (trouble.isEmpty() && !failedSinceCheck) {
            reason = null;
            observer.outageEnded(duration, affected.sumThenReset(), dropped.sumThenReset());
        } else if (now - reportedAt >= REPORT_NANOS) {
            reportedAt = now;
            observer.outageContinues(duration, affected.sum(), dropped.sum());
        }
        failedSinceCheck = false;
    }
}
