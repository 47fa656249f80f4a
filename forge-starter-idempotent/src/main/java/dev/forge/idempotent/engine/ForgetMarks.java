package dev.forge.idempotent.engine;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Tells a record that was forgotten on purpose from one that the store has lost. The instance that ran the call still
 * remembers either, and must write back only the second.
 *
 * <p>So a record is deleted only after a mark has been stored for it. The mark is an ordinary record under a key of its
 * own, made of the forgotten record's key and owner. Claims never meet it, and it says nothing of a later call.
 */
final class ForgetMarks {

    /** Far longer than {@link Recovery#WINDOW}, because that stands still for an instance that is cut off. */
    static final Duration LIFE = Duration.ofDays(1);

    /** Spreads the owners of one instance, which are consecutive, over all bits. It is part of the stored format. */
    private static final long SPREAD = 0x9E3779B97F4A7C15L;

    /** Holds a record while any mark lives. It is a running one, since only those can be extended. */
    private static final Digest ANY = new Digest(Recovery.HEARTBEAT_KEYS, -1);

    private final RecordStore store;

    ForgetMarks(RecordStore store) {
        this.store = store;
    }

    static Digest keyOfMark(Digest key, long owner) {
        return new Digest(~key.high() ^ (owner * SPREAD), key.low());
    }

    /** The mark for this key's record of this owner. */
    static StoredRecord mark(Digest key, long owner) {
        return new StoredRecord(KeyState.DONE, owner, Fingerprint.NONE, key, Result.NONE);
    }

    /** Stores the mark, then deletes its record, and tells whether that was there. */
    CompletableFuture<Boolean> apply(StoredRecord mark) {
        Digest key = Objects.requireNonNull(mark.parent());
        StoredRecord running = StoredRecord.running(mark.owner(), Fingerprint.NONE);
        return CompletableFuture.allOf(
                        store.renew(ANY, StoredRecord.running(0, Fingerprint.NONE), LIFE),
                        store.complete(keyOfMark(key, mark.owner()), running, mark, LIFE))
                .thenCompose(marked -> store.forget(key, mark.owner()));
    }

    /** Whether this record was forgotten. If so, any copy of it that has come back is deleted. */
    CompletableFuture<Boolean> enforce(Digest key, long owner) {
        return store.read(keyOfMark(key, owner))
                .thenCompose(mark -> mark.isEmpty()
                        ? CompletableFuture.completedFuture(false)
                        : store.forget(key, owner).thenApply(deleted -> true));
    }

    /** Most applications never forget a key, and this one read then spares one for each record. It never fails. */
    CompletableFuture<Boolean> mayExist() {
        return Futures.NOW
                .thenCompose(now -> store.read(ANY))
                .thenApply(Optional::isPresent)
                .exceptionally(failure -> true);
    }
}
