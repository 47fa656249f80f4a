package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A call with several keys. */
class KeyGroupTest extends TwoEngines {

    private static final Digest FORMER = new Digest(9, 9);
    private static final ClaimRequest LOCK =
            new ClaimRequest("pay", new Digest(8, 8), Fingerprint.NONE, null, Mode.EXCLUSIVE, POLICY);

    static Digest bytes(int which) {
        return new Digest(1, which);
    }

    static Digest values(int which) {
        return new Digest(2, which);
    }

    static List<ClaimRequest> keys(int bytes, int values, Mode mode) {
        Fingerprint both = new Fingerprint(null, values(values), bytes(bytes));
        return Stream.of(bytes(bytes), values(values))
                .map(key -> new ClaimRequest("pay", key, both, null, mode, POLICY))
                .toList();
    }

    private static CompletableFuture<ClaimResult> ask(Engine engine, int bytes, int values, Lookup... others) {
        return new GroupAttempt(engine, keys(bytes, values, Mode.REJECT), null).start(List.of(others));
    }

    private static KeyGroup won(CompletableFuture<ClaimResult> asked) {
        return (KeyGroup) now(asked);
    }

    private void assertNothingIsTaken() {
        assertThat(Stream.of(bytes(1), values(1), LOCK.key()))
                .allMatch(key -> now(shared.read(key)).isEmpty());
    }

    @Test
    void eitherKeyStopsADuplicateAndIsNamed() {
        now(won(ask(one, 1, 1)).complete(RESULT));
        GroupAttempt sameBytes = new GroupAttempt(two, keys(1, 2, Mode.REJECT), null);
        assertReplayed(sameBytes.start(List.of()));
        assertThat(sameBytes.foundUnder()).isEqualTo(bytes(1));
        assertThat(sameBytes.taken()).containsExactly(bytes(1));
        assertReplayed(ask(two, 2, 1));
        assertThat(won(ask(two, 2, 2)).isDegraded()).isFalse();
    }

    @Test
    void onlyAFinishedRecordHasATimeToLive() {
        KeyGroup keys = won(ask(one, 1, 1));
        assertThat(now(two.timeToLive(values(1)))).isEmpty();
        now(keys.complete(RESULT));
        assertThat(now(two.timeToLive(values(1))))
                .contains(keys(1, 1, Mode.REJECT).get(0).policy().expire());
    }

    @Test
    void forgettingEitherKeyFreesBoth() {
        for (Digest key : List.of(bytes(1), values(1))) {
            now(won(ask(one, 1, 1)).keep());
            assertThat(now(KeyGroup.forget(two, key))).isTrue();
            assertNothingIsTaken();
            one.clear();
        }
        assertThat(now(KeyGroup.forget(two, bytes(1)))).isFalse();
    }

    @Test
    void forgettingOneOfThreeKeysFreesThemAll() {
        List<Digest> three = List.of(LOCK.key(), bytes(1), values(1));
        Fingerprint all = new Fingerprint(LOCK.key(), values(1), bytes(1));
        List<ClaimRequest> requests = three.stream()
                .map(key -> new ClaimRequest("pay", key, all, null, Mode.REJECT, POLICY))
                .toList();
        for (Digest key : three) {
            now(won(new GroupAttempt(one, requests, null).start(List.of())).keep());
            assertThat(now(KeyGroup.forget(two, key))).isTrue();
            assertNothingIsTaken();
            one.clear();
        }
    }

    @Test
    void recordUnderAnotherKeyStopsTheCallIfItIsItsOwn() {
        succeeds(wins(two, new ClaimRequest("pay", FORMER, Fingerprint.NONE, null, Mode.REJECT, POLICY)));
        assertReplayed(ask(one, 1, 1, new Lookup(FORMER, record -> true)));
        assertNothingIsTaken();
        Lookup ofAnother = new Lookup(FORMER, record -> false);
        assertThat(now(ofAnother.find(one))).isEmpty();
        assertThat(now(ask(one, 1, 1, ofAnother))).isInstanceOf(KeyGroup.class);
    }

    @Test
    void otherKeyThatCannotBeReadFailsTheCallUnlessThatIsAnOutage() {
        link.fault = FaultyStore.Fault.UNREADABLE;
        assertThat(ask(one, 1, 1, new Lookup(FORMER, record -> true))).isCompletedExceptionally();
        assertNothingIsTaken();
        link.fault = FaultyStore.Fault.DOWN;
        assertThat(won(ask(one, 1, 1, new Lookup(FORMER, record -> true))).isDegraded())
                .isTrue();
    }

    @Test
    void lockIsTakenAfterTheKeyAndGivenBackWithIt() {
        KeyGroup first = won(new GroupAttempt(one, List.of(onKey(1)), LOCK).start(List.of()));
        first.hold(RESULT);
        assertThat(now(one.claim(LOCK)))
                .isInstanceOfSatisfying(
                        ClaimResult.Found.class,
                        found -> assertThat(found.heldHere()).isTrue());
        first.detach();
        assertRefused(new GroupAttempt(two, List.of(onKey(2)), LOCK).start(List.of()), ErrorCode.IN_PROGRESS);
        now(first.keep());
        assertThat(now(new GroupAttempt(two, List.of(onKey(2)), LOCK).start(List.of())))
                .isInstanceOf(KeyGroup.class);
    }

    @Test
    void claimThatFailsLeavesNoKeyHeld() {
        link.fault = FaultyStore.Fault.SLOW;
        CompletableFuture<ClaimResult> locked = new GroupAttempt(one, List.of(REJECT), LOCK).start(List.of());
        link.fault = FaultyStore.Fault.UNREADABLE;
        link.reply();
        assertThat(locked).isCompletedExceptionally();
        assertThat(new GroupAttempt(one, List.of(onKey(2)), null).start(List.of()))
                .isCompletedExceptionally();
        assertThat(link.commands).containsSequence("claim", "claim", "release");
    }

    @Test
    void callThatIsGivenUpReturnsItsKeys() {
        KeyGroup running = won(ask(two, 2, 1));
        CompletableFuture<ClaimResult> waiting = new GroupAttempt(one, keys(1, 1, Mode.REPLAY), null).start(List.of());
        // Other bytes are another fingerprint only if the values differ too, so it waits, with its first key.
        assertThat(now(waiting)).isInstanceOf(ClaimResult.Waiting.class);
        now(KeyGroup.giveBack(waiting));
        now(KeyGroup.giveBack(CompletableFuture.completedFuture(running)));
        assertNothingIsTaken();

        link.fault = FaultyStore.Fault.SLOW;
        ask(one, 1, 1).cancel(false);
        link.fault = FaultyStore.Fault.NONE;
        link.reply();
        link.reply();
        assertNothingIsTaken();
    }

    @Test
    void waivedCallSendsNothing() {
        now(KeyGroup.waived(one, REJECT).complete(RESULT));
        assertThat(link.commands).isEmpty();
    }

    @Test
    void discardRemovesTheRecordOfACrashedOwnerOnceTheStoreIsBack() {
        assertThat(now(ask(two, 1, 1))).isInstanceOf(KeyGroup.class);
        StoredRecord crashed = now(shared.read(bytes(1))).orElseThrow();
        link.fault = FaultyStore.Fault.DOWN;
        assertThat(now(KeyGroup.discard(one, bytes(1), crashed))).isFalse();
        link.fault = FaultyStore.Fault.NONE;
        time.tick();
        assertNothingIsTaken();
    }

    @Test
    void discardLeavesALaterCallsRecord() {
        now(won(ask(two, 1, 1)).complete(RESULT));
        StoredRecord first = now(shared.read(bytes(1))).orElseThrow();
        assertThat(now(KeyGroup.discard(two, bytes(1), first))).isTrue();
        now(won(ask(two, 1, 2)).complete(RESULT));
        assertThat(now(KeyGroup.discard(two, bytes(1), first))).isFalse();
        assertThat(now(KeyGroup.discard(two, bytes(1), null))).isTrue();
    }
}
