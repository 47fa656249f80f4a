package dev.forge.idempotent.engine;

import static dev.forge.idempotent.engine.CommandQueue.NOTHING_TO_SEND;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Notices that the store may have lost records, and has the {@link WriteBack} repair that from the {@link RecentRecords}.
 *
 * <p>A restart or a failover shows as a new epoch of the store. Every instance sees it at about the same time, so each
 * starts no call for a short grace period, while the others write their records. An eviction or a flush shows only when
 * a remembered record is found missing. No other instance knows of that, so there is no grace period.
 */
@SuppressWarnings("FutureReturnValueIgnored") // What is not confirmed stays for the next tick.
final class Recovery {

    static final Duration WINDOW = Duration.ofSeconds(30);
    static final Duration GRACE = Duration.ofSeconds(1);
    static final Duration HEARTBEAT = Duration.ofMillis(400);

    /** The first half of the keys that a heartbeat reads. No call has them. */
    static final long HEARTBEAT_KEYS = -1;

    private static final Recall NOTHING = new Recall(null, 0);

    /**
     * What was remembered of a key before a command was sent. A write-back can be confirmed while the answer to an
     * earlier claim, that the key is free, is still on its way; so that answer is judged by the generation noted here.
     */
    record Recall(@Nullable RecentRecord recent, long generation) {}

    private final Engine engine;
    private final RecentRecords recent;
    private final WriteBack writeBack;

    private volatile long epoch;
    private volatile CompletableFuture<Boolean> grace = NOTHING_TO_SEND;
    private long graceEndsAt;

    /** Losses that came with no new epoch. One counts in each window at most, since Redis may go on evicting. */
    private volatile long silentLosses;

    private long silentLossAt;
    private volatile boolean beating;
    private long beatAt;

    Recovery(Engine engine) {
        this.engine = engine;
        this.recent = engine.recent;
        this.writeBack = new WriteBack(engine);
        this.epoch = engine.store.epoch();
        this.beatAt = now();
        this.silentLossAt = beatAt - WINDOW.toNanos();
    }

    /** Grows with each loss. What the store accepted in an earlier generation must be sent again. */
    long generation() {
        return engine.store.epoch() + silentLosses;
    }

    /** Keeps a finished record or a mark, which was sent to the store in this generation. */
    void remember(Digest key, StoredRecord record, long expiresAt, long sentIn, boolean isMark) {
        recent.add(key, record, now(), expiresAt, sentIn, isMark);
        if (sentIn != generation()) {
            writeBack.requestRound();
        }
    }

    Recall recall(Digest key) {
        RecentRecord record = recent.find(key);
        return record == null ? NOTHING : new Recall(record, record.generation);
    }

    /** What to go by when the store does not answer. */
    @Nullable
    StoredRecord remembered(Recall recall) {
        return recall.recent() == null ? null : recall.recent().record(now());
    }

    /**
     * Judges the store's answer that a key has no finished record. If it has lost the one that is remembered, that is
     * written back and returned. The future never fails.
     */
    CompletableFuture<Optional<StoredRecord>> missing(Recall recall) {
        RecentRecord recentRecord = recall.recent();
        StoredRecord record = remembered(recall);
        if (recentRecord == null || record == null) {
            return completedFuture(Optional.empty());
        }
        boolean unexplained = recall.generation() == generation();
        boolean deleted = unexplained && (!engine.store.mayDropRecords() || recentRecord.isAboutToExpire(now()));
        return Futures.NOW
                .thenCompose(now ->
                        deleted ? completedFuture(true) : engine.marks.enforce(recentRecord.key(), record.owner()))
                .handle((forgotten, failure) -> {
                    if (failure == null && forgotten) {
                        recentRecord.forget();
                    } else if (failure == null) {
                        reportLost(recentRecord);
                        noteSilentLoss(unexplained);
                    }
                    writeBack.send(recentRecord.record(now()) == null ? List.of() : List.of(recentRecord));
                    return Optional.ofNullable(remembered(recall));
                });
    }

    void reportLost(RecentRecord record) {
        if (record.noteLost()) {
            engine.observer.recordLost(record.key());
        }
    }

    /** Where one record has gone, others probably have too. */
    private synchronized void noteSilentLoss(boolean unexplained) {
        if (unexplained && now() - silentLossAt >= WINDOW.toNanos()) {
            silentLossAt = now();
            silentLosses = silentLosses + 1;
            writeBack.requestRound();
        }
    }

    /** Ends when this instance cannot write the key's record back, and tells whether it remembered one. */
    CompletableFuture<Boolean> forgetHere(Digest key) {
        RecentRecord record = recent.find(key);
        if (record == null) {
            return completedFuture(false);
        }
        boolean onlyHere = record.generation != generation() && record.record(now()) != null;
        return record.forget().thenApply(written -> onlyHere);
    }

    /** Deletes the key's finished record from the store for good, and tells whether there was one. */
    CompletableFuture<Boolean> forgetThere(Digest key) {
        // Just after a loss, the record may be about to be written back.
        return engine.store
                .read(key)
                .thenCompose(found ->
                        isInGrace() ? grace().thenCompose(ended -> engine.store.read(key)) : completedFuture(found))
                .thenCompose(found -> found.isEmpty() || found.get().isRunning()
                        ? completedFuture(false)
                        : markAndDelete(key, found.get().owner()))
                // No instance remembers a value that is no record.
                .exceptionallyCompose(failure -> Outage.of(failure) == null
                        ? engine.store.forget(key)
                        : CompletableFuture.failedFuture(failure));
    }

    private CompletableFuture<Boolean> markAndDelete(Digest key, long owner) {
        long sentIn = generation();
        StoredRecord mark = ForgetMarks.mark(key, owner);
        return engine.marks.apply(mark).thenApply(deleted -> {
            remember(ForgetMarks.keyOfMark(key, owner), mark, now() + ForgetMarks.LIFE.toNanos(), sentIn, true);
            return true;
        });
    }

    /** Ends with the grace period, so it has nearly always ended. */
    CompletableFuture<?> grace() {
        if (engine.store.epoch() != epoch && begin()) {
            engine.observer.recoveryStarted(WINDOW);
        }
        return grace;
    }

    boolean isInGrace() {
        return !grace().isDone();
    }

    /** False if another thread has just done it. */
    private synchronized boolean begin() {
        long current = engine.store.epoch();
        boolean begins = current != epoch;
        if (begins) {
            graceEndsAt = now() + GRACE.toNanos();
            if (grace.isDone() && !engine.timer.isShutdown()) {
                grace = new CompletableFuture<>();
            }
            writeBack.requestRound();
            epoch = current;
        }
        return begins;
    }

    boolean isWritingBack() {
        return writeBack.isBusy();
    }

    void tick() {
        if (isInGrace()) {
            endGrace(false);
        }
        writeBack.proceed();
        recent.makeRoom();
        heartbeat();
    }

    /** Lets the calls go on that wait for the grace period, if its time has come or there will be no more ticks. */
    void endGrace(boolean closing) {
        CompletableFuture<Boolean> ended = NOTHING_TO_SEND;
        synchronized (this) {
            if (closing || now() - graceEndsAt >= 0) {
                ended = grace;
                grace = NOTHING_TO_SEND;
            }
        }
        ended.complete(true);
    }

    /**
     * An instance without traffic must notice a restart too. And records age only while the store is seen to be the
     * same, or a failover that takes a minute would outlast all that it should get back.
     */
    private void heartbeat() {
        long now = now();
        if (beating || now - beatAt < HEARTBEAT.toNanos() || (recent.size() == 0 && engine.table.isEmpty())) {
            return;
        }
        beatAt = now;
        beating = true;
        storeHasAll()
                .thenAcceptAsync(
                        hasAll -> {
                            beating = false;
                            if (hasAll && engine.store.trouble().isEmpty()) {
                                recent.evictBefore(now - WINDOW.toNanos());
                            }
                        },
                        engine.timer);
    }

    /** Asks whether the store answers, and is the one that has accepted every recent record. It never fails. */
    CompletableFuture<Boolean> storeHasAll() {
        // Each read has another key, to reach each shard of a Cluster in time.
        return Futures.NOW
                .thenCompose(now -> engine.store.read(new Digest(HEARTBEAT_KEYS, now())))
                .handle((nothing, failure) -> failure == null && engine.store.epoch() == epoch && !isWritingBack());
    }

    private long now() {
        return engine.nanoTime.getAsLong();
    }
}
