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
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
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
        return new CallKey(KeyKind.BUSINESS, ONE, fingerprint, true, lost ? Caller.LOST : Caller.NOBODY, null, null);
    }

    private static Decision judge(KeyState state, Mode mode) {
        return Judge.judge(record(state), key(ANNS, false), mode, false, false);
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
            assertThat(Judge.judge(record(state), other, REPLAY, false, true)).isEqualTo(refused(ErrorCode.CONFLICT));
        }
        assertThat(Judge.judge(record(RUNNING), other, EXCLUSIVE, false, false))
                .isEqualTo(refused(ErrorCode.IN_PROGRESS));
    }

    @Test
    void onlyALockIsEnteredAgain() {
        assertThat(Judge.judge(record(DONE), key(ANNS, false), EXCLUSIVE, true, false))
                .isEqualTo(new Decision.Reenter());
        assertThat(Judge.judge(record(DONE), key(ANNS, false), REJECT, true, false))
                .isEqualTo(refused(ErrorCode.DUPLICATE));
    }

    @Test
    void retriedParentGetsTheResultOfACallThatRejects() {
        assertThat(Judge.judge(record(DONE), key(ANNS, false), REJECT, false, true))
                .isEqualTo(REPLAYED);
    }

    @Test
    void lostCallerIsRefusedANamedCallersResultAlone() {
        CallKey lost = key(Fingerprint.NONE, true);
        assertThat(Judge.judge(record(DONE), lost, REPLAY, false, false)).isEqualTo(refused(ErrorCode.CONFLICT));
        assertThat(Judge.judge(record(DONE), key(Fingerprint.NONE, false), REPLAY, false, false))
                .isEqualTo(REPLAYED);
        assertThat(Judge.judge(new StoredRecord(DONE, 0, Fingerprint.NONE, null, VALUE), lost, REPLAY, false, false))
                .isEqualTo(REPLAYED);
        assertThat(Judge.judge(new StoredRecord(DONE, 0, ANNS, null, Result.NULL), lost, REPLAY, false, false))
                .isEqualTo(new Decision.Replay(Result.NULL));
    }
}
