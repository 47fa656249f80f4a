package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The finished records that the store has accepted lately, in case it loses them. They take the room that the
 * {@link Backlog} leaves.
 *
 * <p>Every first call adds one, so there is no lock. The records are numbered and stand in a ring, where each takes the
 * place of the oldest. A bucket holds the number of its newest record, and a record the number of the one before it.
 * A chain ends at a number that has left the ring, so nothing is ever unlinked.
 */
final class RecentRecords {

    /** The ring is allocated whole, so a huge {@code max-records} must not size it. */
    private static final int MAX_CAPACITY = 1 << 21;

    private final Engine.Limits limits;
    private final Backlog backlog;
    private final AtomicReferenceArray<@Nullable RecentRecord> ring;
    private final AtomicLongArray buckets;
    private final AtomicLong newest = new AtomicLong();
    private final AtomicLong bytes = new AtomicLong();

    /** The records up to this number have given up their large results. */
    private final AtomicLong stripped = new AtomicLong();

    /** The records up to this number have gone. */
    private volatile long evicted;

    RecentRecords(Engine.Limits limits, Backlog backlog) {
        this.limits = limits;
        this.backlog = backlog;
        this.ring = new AtomicReferenceArray<>(Math.max(1, Math.min(limits.maxUnconfirmed(), MAX_CAPACITY)));
        this.buckets = new AtomicLongArray(2 * Integer.highestOneBit(ring.length()));
    }

    void add(Digest key, StoredRecord record, long now, long expiresAt, long generation, boolean isMark) {
        RecentRecord added =
                new RecentRecord(newest.incrementAndGet(), key, record, now, expiresAt, generation, isMark);
        release(ring.getAndSet(slot(added.number), added));
        int bucket = bucket(key);
        do {
            added.previous = buckets.get(bucket);
        } while (!buckets.compareAndSet(bucket, added.previous, added.number));
        int weight = Backlog.weight(record.result());
        if (weight > 0) {
            bytes.addAndGet(weight);
            giveUpResults();
        }
    }

    /** The key's newest record, which may have been forgotten or have expired. */
    @Nullable
    RecentRecord find(Digest key) {
        RecentRecord record = at(buckets.get(bucket(key)));
        while (record != null && !record.hasKey(key)) {
            record = at(record.previous);
        }
        return record;
    }

    @Nullable
    RecentRecord at(long number) {
        // Every call asks, and to look at a record only to find that it is another would miss the CPU's cache twice.
        RecentRecord record = number < oldest() ? null : ring.get(slot(number));
        return record != null && record.number == number ? record : null;
    }

    long newest() {
        return newest.get();
    }

    /** Greater than {@link #newest} if there is none. */
    long oldest() {
        return Math.max(evicted, newest() - ring.length()) + 1;
    }

    long size() {
        return newest() - oldest() + 1;
    }

    /** How many records of calls have neither expired nor been forgotten. */
    int countCalls(long now) {
        int count = 0;
        for (long number = oldest(); number <= newest(); number++) {
            RecentRecord record = at(number);
            count += record != null && !record.isMark && record.isLive(now) ? 1 : 0;
        }
        return count;
    }

    /** Gives way to the backlog, whose records exist nowhere else. */
    synchronized void makeRoom() {
        while (size() > Math.max(0, limits.maxUnconfirmed() - backlog.size())) {
            evict(oldest());
        }
        giveUpResults();
    }

    synchronized void evictBefore(long time) {
        for (long number = oldest(); number <= newest(); number++) {
            RecentRecord record = at(number);
            // A number without its record is one that another thread is just adding.
            if (record == null || record.acceptedAt - time >= 0) {
                return;
            }
            evict(number);
        }
    }

    synchronized void clear() {
        while (size() > 0) {
            evict(oldest());
        }
    }

    private void evict(long number) {
        RecentRecord record = at(number);
        if (record != null && ring.compareAndSet(slot(number), record, null)) {
            release(record);
        }
        evicted = number;
    }

    private void giveUpResults() {
        for (long last = stripped.get();
                last < newest() && bytes.get() + backlog.bytes() > limits.maxUnconfirmedBytes();
                last = stripped.get()) {
            long next = Math.min(Math.max(last + 1, oldest()), newest());
            if (stripped.compareAndSet(last, next)) {
                release(at(next));
            }
        }
    }

    private void release(@Nullable RecentRecord record) {
        int freed = record == null ? 0 : record.giveUpResult();
        if (freed > 0) {
            bytes.addAndGet(-freed);
        }
    }

    private int slot(long number) {
        return (int) (number % ring.length());
    }

    private int bucket(Digest key) {
        return key.hashCode() & (buckets.length() - 1);
    }
}
