package dev.forge.idempotent.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.forge.idempotent.spi.RecordStore.Held;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Sends the store those {@link RecentRecords} that it may lack, in rounds from the newest to the oldest. Rounds follow
 * each other until every record has been accepted in the current {@link Recovery#generation}.
 *
 * <p>A record is written only if it is missing and has none of the {@link ForgetMarks}, which are read in that order. A mark
 * is stored before its record is deleted, so a forgotten record never replaces a newer call's claim. A store can lose a mark
 * too, and get it back later than the record. So the marks are read again after the write.
 */
@SuppressWarnings("FutureReturnValueIgnored") // What is not accepted stays for the next round.
final class WriteBack {

    /** A larger result is not fetched only to see that it is there. */
    private static final int MAX_LOOKED_UP = 4096;

    private final Engine engine;
    private final RecentRecords recent;

    /** Whether another round is needed after this one. */
    private volatile boolean again;

    /** The number of the next record in this round, or 0 between rounds. */
    private volatile long cursor;

    private volatile boolean sending;

    WriteBack(Engine engine) {
        this.engine = engine;
        this.recent = engine.recent;
    }

    void requestRound() {
        again = true;
    }

    boolean isBusy() {
        return again || cursor > 0 || sending;
    }

    /** Sends a batch, and goes on at once while the store accepts any of it. Runs on the timer. */
    void proceed() {
        if (sending || !isBusy()) {
            return;
        }
        sending = true;
        engine.sendOn(send(nextBatch()), () -> sending = false, this::proceed);
    }

    private List<RecentRecord> nextBatch() {
        long next = cursor;
        if (next == 0) {
            again = false;
            next = recent.newest();
        }
        long current = engine.recovery.generation();
        List<RecentRecord> batch = new ArrayList<>();
        for (long bytes = 0; next >= recent.oldest() && Backlog.hasRoom(batch.size(), bytes); next--) {
            RecentRecord record = recent.at(next);
            if (record != null && record.generation != current && recent.find(record.key()) == record) {
                batch.add(record);
                bytes += record.weight();
            }
        }
        cursor = next >= recent.oldest() ? next : 0;
        return batch;
    }

    /** Each future tells whether its record needs no further write, and never fails. */
    List<CompletableFuture<Boolean>> send(List<RecentRecord> batch) {
        if (batch.isEmpty()) {
            return List.of();
        }
        long sentIn = engine.recovery.generation();
        List<CompletableFuture<Optional<StoredRecord>>> found =
                batch.stream().map(this::findFinished).toList();
        CompletableFuture<Boolean> marksBefore =
                Futures.all(found.stream()).exceptionally(failure -> null).thenCompose(read -> engine.marks.mayExist());
        List<CompletableFuture<Boolean>> writes = IntStream.range(0, batch.size())
                .mapToObj(i -> batch.get(i).write(() -> writeUnless(found.get(i), batch.get(i), marksBefore)))
                .toList();
        CompletableFuture<Boolean> marksAfter =
                Futures.all(writes.stream()).thenCompose(written -> engine.marks.mayExist());
        return IntStream.range(0, batch.size())
                .mapToObj(i -> marksAfter
                        .thenCompose(marks -> dropIfForgotten(batch.get(i), marks))
                        .handle((checked, failure) ->
                                settle(batch.get(i), writes.get(i).join() && Outage.of(failure) == null, sentIn)))
                .toList();
    }

    private CompletableFuture<Optional<StoredRecord>> findFinished(RecentRecord record) {
        return record.isMark || !record.isLive(now()) || record.weight() > MAX_LOOKED_UP
                ? completedFuture(Optional.empty())
                : Futures.NOW
                        .thenCompose(now -> engine.store.read(record.key()))
                        .thenApply(found -> found.filter(there -> !there.isRunning()));
    }

    /** Any failure but an outage is about what the key holds, and a second try would not change that. */
    private CompletableFuture<Boolean> writeUnless(
            CompletableFuture<Optional<StoredRecord>> found, RecentRecord record, CompletableFuture<Boolean> marks) {
        return found.thenCompose(there -> there.isPresent()
                        ? completedFuture(isSettled(
                                record, there.get().owner() == record.owner() ? Held.BY_OWNER : Held.BY_ANOTHER))
                        : marks.thenCompose(mayExist -> dropIfForgotten(record, mayExist))
                                .thenCompose(checked -> write(record)))
                .exceptionally(failure -> Outage.of(failure) == null);
    }

    private CompletableFuture<?> dropIfForgotten(RecentRecord recentRecord, boolean marksMayExist) {
        return !marksMayExist || recentRecord.isMark || !recentRecord.isLive(now())
                ? Futures.NOW
                : engine.marks.enforce(recentRecord.key(), recentRecord.owner()).thenAccept(forgotten -> {
                    if (forgotten) {
                        recentRecord.forget();
                    }
                });
    }

    /** A completion also replaces a running record, which is what a replica that was behind may have. */
    private CompletableFuture<Boolean> write(RecentRecord recentRecord) {
        long now = now();
        StoredRecord record = recentRecord.record(now);
        if (record == null) {
            return completedFuture(true);
        }
        StoredRecord running = StoredRecord.running(record.owner(), record.fingerprint());
        return recentRecord.isMark
                ? engine.marks.apply(record).thenApply(deleted -> true)
                : engine.store
                        .complete(recentRecord.key(), running, record, Duration.ofNanos(recentRecord.expiresAt - now))
                        .thenApply(held -> isSettled(recentRecord, held));
    }

    private boolean isSettled(RecentRecord record, Held held) {
        if (held == Held.BY_ANOTHER && engine.recovery.isInGrace()) {
            // That may be a forgotten record, which goes as soon as its mark has been written back too.
            return false;
        }
        if (held == Held.BY_NOBODY && !record.isAboutToExpire(now())) {
            engine.recovery.reportLost(record);
        }
        return true;
    }

    private boolean settle(RecentRecord record, boolean accepted, long sentIn) {
        if (accepted) {
            record.generation = sentIn;
        }
        if (!accepted || sentIn != engine.recovery.generation()) {
            again = true;
        }
        return accepted;
    }

    private long now() {
        return engine.nanoTime.getAsLong();
    }
}
