package dev.forge.idempotent.call;

import static dev.forge.idempotent.KeyState.DONE;
import static dev.forge.idempotent.KeyState.RUNNING;
import static dev.forge.idempotent.KeyState.UNKNOWN;
import static dev.forge.idempotent.Mode.EXCLUSIVE;
import static dev.forge.idempotent.Mode.REJECT;
import static dev.forge.idempotent.Mode.REPLAY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.caller.Caller;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class JudgeTest {

    private static final Digest ONE = new Digest(1, 1);
    private static final Fingerprint ANNS = new Fingerprint(ONE, ONE);
    private static final Result VALUE = new Result(Result.Kind.VALUE, new byte[1]);
    private static final Decision REPLAYED = new Decision.Replay(VALUE);

    private static StoredRecord record(KeyState state) {
        return new StoredRecord(state, 0, ANNS, null, VALUE);
    }

    private static CallKey key(Fingerprint fingerprint, boolean lost) {
        return new CallKey(
                KeyKind.BUSINESS, ONE, fingerprint, true, lost ? unknownCaller() : Caller.NOBODY, null, null);
    }

    private static Decision judge(StoredRecord record, CallKey key, Mode mode, boolean heldHere, boolean retry) {
        return Judge.judge(record, key, mode, heldHere, retry, key.kind());
    }

    private static Caller unknownCaller() {
        CallerFinder web = new CallerFinder(null, () -> null, List.of(), List.of(), true);
        return CompletableFuture.supplyAsync(() -> web.of(null), task -> new Thread(task).start())
                .join();
    }

    private static Decision judge(KeyState state, Mode mode) {
        return judge(record(state), key(ANNS, false), mode, false, false);
    }

    private static Decision refused(ErrorCode error) {
        return new Decision.Refuse(error);
    }

    @Test
    void stateAndModeDecide() {
        for (Mode mode : new Mode[] {REJECT, REPLAY, EXCLUSIVE}) {
            assertThat(judge(RUNNING, mode)).isEqualTo(refused(ErrorCode.IN_PROGRESS));
            assertThat(judge(UNKNOWN, mode)).isEqualTo(refused(ErrorCode.OUTCOME_UNKNOWN));
            assertThat(judge(DONE, mode)).isEqualTo(mode == REPLAY ? REPLAYED : refused(ErrorCode.DUPLICATE));
        }
    }

    @Test
    void otherFingerprintConflictsWhileRunningAndAfter() {
        CallKey other = key(new Fingerprint(ONE, new Digest(2, 2)), false);
        for (KeyState state : KeyState.values()) {
            assertThat(judge(record(state), other, REPLAY, false, true)).isEqualTo(refused(ErrorCode.CONFLICT));
        }
        assertThat(judge(record(RUNNING), other, EXCLUSIVE, false, false)).isEqualTo(refused(ErrorCode.IN_PROGRESS));
    }

    @Test
    void onlyALockIsEnteredAgain() {
        assertThat(judge(record(DONE), key(ANNS, false), EXCLUSIVE, true, false))
                .isEqualTo(new Decision.Reenter());
        assertThat(judge(record(DONE), key(ANNS, false), REJECT, true, false)).isEqualTo(refused(ErrorCode.DUPLICATE));
    }

    @Test
    void retriedParentGetsTheResultOfACallThatRejects() {
        assertThat(judge(record(DONE), key(ANNS, false), REJECT, false, true)).isEqualTo(REPLAYED);
    }

    @Test
    void lostCallerIsRefusedANamedCallersResultAlone() {
        CallKey lost = key(Fingerprint.NONE, true);
        assertThat(judge(record(DONE), lost, REPLAY, false, false)).isEqualTo(refused(ErrorCode.CONFLICT));
        assertThat(judge(record(DONE), key(Fingerprint.NONE, false), REPLAY, false, false))
                .isEqualTo(REPLAYED);
        assertThat(judge(new StoredRecord(DONE, 0, Fingerprint.NONE, null, VALUE), lost, REPLAY, false, false))
                .isEqualTo(REPLAYED);
        assertThat(judge(new StoredRecord(DONE, 0, ANNS, null, Result.NULL), lost, REPLAY, false, false))
                .isEqualTo(new Decision.Replay(Result.NULL));
    }

    @Test
    void secondClickIsGivenTheResultAndAStrangersClickIsADuplicate() {
        byte[] stored = stranger("ann").caller().evidence().before(VALUE.bytes(), true);
        StoredRecord record = new StoredRecord(DONE, 0, Fingerprint.NONE, null, new Result(Result.Kind.VALUE, stored));

        assertThat(Judge.ofSecondClick(record, stranger("ann"), KeyKind.DERIVED))
                .isEqualTo(REPLAYED);
        assertThat(Judge.ofSecondClick(record, stranger("bob"), KeyKind.DERIVED))
                .isEqualTo(refused(ErrorCode.DUPLICATE));
    }

    @Test
    void lostCallersShareNoResultUnderADerivedKey() {
        StoredRecord record = new StoredRecord(DONE, 0, Fingerprint.NONE, null, VALUE);

        assertThat(Judge.judge(record, key(Fingerprint.NONE, true), REPLAY, false, false, KeyKind.DERIVED))
                .isEqualTo(refused(ErrorCode.CONFLICT));
    }

    @Test
    void unknownHeaderMustMatchUnderAKeyThatAnotherUserCouldArriveAt() {
        byte[] stored = stranger("ann").caller().evidence().before(VALUE.bytes(), true);
        StoredRecord record = new StoredRecord(DONE, 0, ANNS, null, new Result(Result.Kind.VALUE, stored));

        assertThat(judge(record, stranger("ann"), REPLAY, false, false)).isEqualTo(REPLAYED);
        assertThat(judge(record, stranger("bob"), REPLAY, false, false)).isEqualTo(refused(ErrorCode.CONFLICT));
        assertThat(Judge.doubt(record, stranger("bob"), KeyKind.BUSINESS))
                .contains("x-who")
                .doesNotContain("bob");
        assertThat(Judge.judge(record, stranger("bob"), REPLAY, false, false, KeyKind.CLIENT))
                .isEqualTo(REPLAYED);
    }

    @Test
    void requestThatMetOtherStateIsADuplicateWithNoResult() {
        CallKey same = new CallKey(KeyKind.DERIVED, ONE, ANNS, true, Caller.NOBODY, null, null);
        Digest two = new Digest(2, 2);
        CallKey other = new CallKey(KeyKind.DERIVED, two, new Fingerprint(ONE, two), true, Caller.NOBODY, null, null);

        assertThat(judge(record(DONE), same, REPLAY, false, false)).isEqualTo(REPLAYED);
        assertThat(judge(record(DONE), other, REPLAY, false, false)).isEqualTo(refused(ErrorCode.DUPLICATE));
    }

    private static CallKey stranger(String who) {
        Request request = new Request() {
            @Override
            public Object target() {
                return "POST /a";
            }

            @Override
            public List<String> headerNames() {
                return List.of("X-Who");
            }

            @Override
            public List<String> headers(String name) {
                return name.equals("x-who") ? List.of(who) : List.of();
            }
        };
        Caller caller = new CallerFinder(null, () -> null, List.of(), List.of()).of(request);
        return new CallKey(KeyKind.BUSINESS, ONE, ANNS, true, caller, null, request);
    }
}
