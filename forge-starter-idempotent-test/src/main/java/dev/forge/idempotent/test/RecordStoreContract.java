package dev.forge.idempotent.test;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.RecordStore.Held;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every {@link RecordStore} must do. Extend it in a JUnit test. Each test has a new key, so a store can be shared. */
public abstract class RecordStoreContract {

    protected static final Duration LONG = Duration.ofHours(1);
    protected static final Duration SHORT = Duration.ofMillis(1);
    protected static final Fingerprint FINGERPRINT = new Fingerprint(new Digest(1, 2), new Digest(3, 4));
    protected static final StoredRecord MINE = StoredRecord.running(1, FINGERPRINT);
    protected static final StoredRecord THEIRS = StoredRecord.running(2, FINGERPRINT);
    protected static final StoredRecord MY_RESULT = done(MINE, 300);
    protected static final StoredRecord THEIR_RESULT = done(THEIRS, 10);

    private static final Duration EXPIRY_TIMEOUT = Duration.ofSeconds(30);

    /** The key of the current test, which no store has seen. */
    protected Digest key = newKey();

    /** The store to test. It is asked for often, and must be the same one within a test. */
    protected abstract RecordStore store();

    /** Moves on to another key. */
    @BeforeEach
    protected final void freshKey() {
        key = newKey();
    }

    private static Digest newKey() {
        UUID random = UUID.randomUUID();
        return new Digest(random.getMostSignificantBits(), random.getLeastSignificantBits());
    }

    /** A finished record whose result has every byte value that it has room for. */
    protected static StoredRecord done(StoredRecord running, int resultBytes) {
        byte[] bytes = new byte[resultBytes];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) i;
        }
        return new StoredRecord(
                KeyState.DONE, running.owner(), FINGERPRINT, null, new Result(Result.Kind.VALUE, bytes));
    }

    protected final Optional<StoredRecord> claim(StoredRecord running) {
        return Futures.await(store().claim(key, running, LONG));
    }

    protected final Held complete(StoredRecord running, StoredRecord finished) {
        return store().complete(key, running, finished, LONG).join();
    }

    protected final Optional<StoredRecord> read() {
        return store().read(key).join();
    }

    private void awaitExpiry() {
        long deadline = System.nanoTime() + EXPIRY_TIMEOUT.toNanos();
        while (read().isPresent()) {
            assertTrue(System.nanoTime() - deadline < 0, "The record has outlived its time to live");
            Futures.after(SHORT).join();
        }
    }

    /** Fails if an earlier command has cut the record's life to {@link #SHORT}. */
    private void assertStays(StoredRecord record) {
        Futures.after(SHORT.multipliedBy(20)).join();
        assertEquals(Optional.of(record), read());
    }

    @Test
    final void claimTakesAFreeKeyAndShowsATakenOne() {
        assertEquals(Optional.empty(), read());
        assertEquals(Optional.empty(), claim(MINE));
        assertEquals(Optional.of(MINE), claim(THEIRS));
        assertEquals(Optional.of(MINE), claim(MINE));
    }

    @Test
    final void oneOfManyRacingClaimsWins() {
        List<CompletableFuture<Optional<StoredRecord>>> claims = IntStream.range(0, 200)
                .parallel()
                .mapToObj(owner -> store().claim(key, StoredRecord.running(owner, FINGERPRINT), LONG))
                .toList();
        List<StoredRecord> shownToLosers =
                claims.stream().flatMap(claim -> claim.join().stream()).toList();

        assertEquals(Collections.nCopies(claims.size() - 1, read().orElseThrow()), shownToLosers);
    }

    @Test
    final void claimExpiresWithItsLease() {
        assertEquals(Optional.empty(), store().claim(key, MINE, SHORT).join());
        awaitExpiry();
        assertEquals(Optional.empty(), claim(THEIRS));
    }

    @Test
    final void renewalSetsTheOwnersLease() {
        claim(MINE);
        assertEquals(Held.BY_OWNER, store().renew(key, MINE, SHORT).join());
        awaitExpiry();
    }

    @Test
    final void renewalPutsBackAMissingRecord() {
        assertEquals(Held.BY_NOBODY, store().renew(key, MINE, LONG).join());
        assertEquals(Optional.of(MINE), read());
    }

    @Test
    final void onlyTheOwnerRenewsOrReleases() {
        claim(THEIRS);
        assertEquals(Held.BY_ANOTHER, store().renew(key, MINE, SHORT).join());
        assertEquals(Held.BY_ANOTHER, store().release(key, MINE).join());
        assertStays(THEIRS);

        assertEquals(Held.BY_OWNER, store().release(key, THEIRS).join());
        assertEquals(Held.BY_NOBODY, store().release(key, THEIRS).join());
    }

    @Test
    final void finishedRecordSurvivesEveryLateCommand() {
        claim(MINE);
        assertEquals(Held.BY_OWNER, complete(MINE, MY_RESULT));

        assertEquals(
                Held.BY_OWNER, store().complete(key, MINE, MY_RESULT, SHORT).join());
        assertEquals(Held.BY_ANOTHER, complete(THEIRS, THEIR_RESULT));
        store().renew(key, MINE, SHORT).join();
        store().release(key, MINE).join();
        assertEquals(Optional.of(MY_RESULT), claim(THEIRS));
        assertStays(MY_RESULT);
    }

    @Test
    final void completionWritesOverAMissingKey() {
        assertEquals(Held.BY_NOBODY, complete(MINE, MY_RESULT));
        assertEquals(Optional.of(MY_RESULT), read());
    }

    @Test
    final void completionWritesOverAnothersRunningRecord() {
        claim(THEIRS);
        assertEquals(Held.BY_ANOTHER, complete(MINE, MY_RESULT));
        assertEquals(Optional.of(MY_RESULT), read());
    }

    @Test
    final void finishedRecordExpires() {
        claim(MINE);
        store().complete(key, MINE, MY_RESULT, SHORT).join();
        awaitExpiry();
        store().complete(key, MINE, MY_RESULT, SHORT).join();
        awaitExpiry();
    }

    @Test
    final void megabyteResultComesBackEqual() {
        StoredRecord large = done(MINE, 1 << 20);
        claim(MINE);
        complete(MINE, large);
        assertEquals(Optional.of(large), claim(THEIRS));
    }

    @Test
    final void forgetForOneOwnerLeavesEveryOtherRecord() {
        assertFalse(store().forget(key, MINE.owner()).join());
        claim(MINE);
        assertFalse(store().forget(key, MINE.owner()).join());
        complete(MINE, MY_RESULT);
        assertFalse(store().forget(key, THEIRS.owner()).join());
        assertEquals(Optional.of(MY_RESULT), read());
        assertTrue(store().forget(key, MINE.owner()).join());
        assertEquals(Optional.empty(), read());
    }

    @Test
    final void forgetDeletesAnythingButARunningRecord() {
        assertFalse(store().forget(key).join());
        claim(MINE);
        assertFalse(store().forget(key).join());

        complete(MINE, new StoredRecord(KeyState.UNKNOWN, MINE.owner(), FINGERPRINT, null, Result.NONE));
        assertTrue(store().forget(key).join());
        assertEquals(Optional.empty(), read());
    }
}
