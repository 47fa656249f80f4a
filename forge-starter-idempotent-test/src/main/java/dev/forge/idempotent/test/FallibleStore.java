package dev.forge.idempotent.test;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.memory.MemoryRecordStore;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The memory store, which a test can take down. */
final class FallibleStore implements RecordStore {

    private static final String REASON = "an outage faked by a test";

    /** A jump of the clock skips the renewals that a running call would have made, so its lease must not end. */
    private static final Duration ENDLESS_LEASE = Duration.ofDays(365_000);

    private final MemoryRecordStore records;
    private volatile boolean down;

    FallibleStore(Clock clock, long maxBytes) {
        records = new MemoryRecordStore(clock, maxBytes);
    }

    void setDown(boolean down) {
        this.down = down;
    }

    void clear() {
        records.clear();
    }

    @Override
    public CompletableFuture<Optional<StoredRecord>> claim(Digest key, StoredRecord running, Duration lease) {
        return unlessDown(() -> records.claim(key, running, ENDLESS_LEASE));
    }

    @Override
    public CompletableFuture<Held> renew(Digest key, StoredRecord running, Duration lease) {
        return unlessDown(() -> records.renew(key, running, ENDLESS_LEASE));
    }

    @Override
    public CompletableFuture<Held> complete(Digest key, StoredRecord running, StoredRecord finished, Duration expire) {
        return unlessDown(() -> records.complete(key, running, finished, expire));
    }

    @Override
    public CompletableFuture<Held> release(Digest key, StoredRecord running) {
        return unlessDown(() -> records.release(key, running));
    }

    @Override
    public CompletableFuture<Optional<StoredRecord>> read(Digest key) {
        return unlessDown(() -> records.read(key));
    }

    @Override
    public CompletableFuture<Optional<Duration>> timeToLive(Digest key) {
        return unlessDown(() -> records.timeToLive(key));
    }

    @Override
    public CompletableFuture<Boolean> forget(Digest key) {
        return unlessDown(() -> records.forget(key));
    }

    @Override
    public Optional<String> trouble() {
        return down ? Optional.of(REASON) : Optional.empty();
    }

    private <T> CompletableFuture<T> unlessDown(Supplier<CompletableFuture<T>> command) {
        return down ? CompletableFuture.failedFuture(new StoreUnavailableException(REASON, false)) : command.get();
    }
}
