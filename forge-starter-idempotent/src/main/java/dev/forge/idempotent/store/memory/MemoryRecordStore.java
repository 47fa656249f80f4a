package dev.forge.idempotent.store.memory;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoredRecord;
import java.time.Clock;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Records in the heap, for one process and for tests. When it is full it refuses new keys and forgets none. */
public final class MemoryRecordStore implements RecordStore {

    /** About what a record takes in the heap besides its result. */
    private static final int RECORD_BYTES = 300;

    private record Item(Digest key, StoredRecord record, long expiresAt, long serial) {
        long bytes() {
            return (long) RECORD_BYTES + record.result().bytes().length;
        }
    }

    private final Clock clock;
    private final long maxBytes;
    private final Map<Digest, Item> items = new HashMap<>();
    private final NavigableSet<Item> byExpiry =
            new TreeSet<>(Comparator.comparingLong(Item::expiresAt).thenComparingLong(Item::serial));
    private long bytes;
    private long serial;

    public MemoryRecordStore(Clock clock, long maxBytes) {
        this.clock = clock;
        this.maxBytes = maxBytes;
    }

    @Override
    public synchronized CompletableFuture<Optional<StoredRecord>> claim(
            Digest key, StoredRecord running, Duration lease) {
        StoredRecord found = get(key);
        if (found == null) {
            if (bytes + RECORD_BYTES > maxBytes) {
                return CompletableFuture.failedFuture(ErrorCode.STORE_UNAVAILABLE.exception(
                        "The memory store is full. Raise idempotent.memory.max-size, or shorten expire."));
            }
            put(key, running, lease);
        }
        return completedFuture(Optional.ofNullable(found));
    }

    @Override
    public synchronized CompletableFuture<Held> renew(Digest key, StoredRecord running, Duration lease) {
        StoredRecord found = get(key);
        if (found == null || found.equals(running)) {
            put(key, running, lease);
        }
        return held(found, running);
    }

    @Override
    public synchronized CompletableFuture<Held> complete(
            Digest key, StoredRecord running, StoredRecord finished, Duration expire) {
        StoredRecord found = get(key);
        if (found == null || found.isRunning()) {
            put(key, finished, expire);
        }
        return held(found, running);
    }

    @Override
    public synchronized CompletableFuture<Held> release(Digest key, StoredRecord running) {
        StoredRecord found = get(key);
        if (running.equals(found)) {
            remove(key);
        }
        return held(found, running);
    }

    @Override
    public synchronized CompletableFuture<Optional<StoredRecord>> read(Digest key) {
        return completedFuture(Optional.ofNullable(get(key)));
    }

    @Override
    public synchronized CompletableFuture<Optional<Duration>> timeToLive(Digest key) {
        long now = clock.millis();
        return completedFuture(Optional.ofNullable(items.get(key))
                .filter(item -> !item.record().isRunning() && item.expiresAt() > now)
                .map(item -> Duration.ofMillis(item.expiresAt() - now)));
    }

    @Override
    public synchronized CompletableFuture<Boolean> forget(Digest key) {
        StoredRecord found = get(key);
        boolean finished = found != null && !found.isRunning();
        if (finished) {
            remove(key);
        }
        return completedFuture(finished);
    }

    @Override
    public synchronized CompletableFuture<Boolean> forget(Digest key, long owner) {
        StoredRecord found = get(key);
        return found != null && found.owner() == owner ? forget(key) : completedFuture(false);
    }

    /** Forgets every record. */
    public synchronized void clear() {
        items.clear();
        byExpiry.clear();
        bytes = 0;
    }

    private static CompletableFuture<Held> held(@Nullable StoredRecord found, StoredRecord running) {
        if (found == null) {
            return completedFuture(Held.BY_NOBODY);
        }
        return completedFuture(found.owner() == running.owner() ? Held.BY_OWNER : Held.BY_ANOTHER);
    }

    private @Nullable StoredRecord get(Digest key) {
        long now = clock.millis();
        while (!byExpiry.isEmpty() && byExpiry.first().expiresAt() <= now) {
            remove(byExpiry.first().key());
        }
        Item item = items.get(key);
        return item == null ? null : item.record();
    }

    private void put(Digest key, StoredRecord record, Duration ttl) {
        remove(key);
        Item item = new Item(key, record, clock.millis() + ttl.toMillis(), serial++);
        items.put(key, item);
        byExpiry.add(item);
        bytes += item.bytes();
    }

    private void remove(Digest key) {
        Item item = items.remove(key);
        if (item != null) {
            byExpiry.remove(item);
            bytes -= item.bytes();
        }
    }
}
