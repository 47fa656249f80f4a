package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.StoredRecord;

/** The one rule for a key that is taken, whether its record came from Redis, the ledger or an unacknowledged message. */
final class Judge {

    private Judge() {}

    /**
     * @param heldHere whether the record's call is the asking thread's own, which has yet to let go of the key
     * @param ofEarlierAttempt whether an earlier attempt of this step's run left the record
     */
    static Decision judge(StoredRecord record, CallKey key, Mode mode, boolean heldHere, boolean ofEarlierAttempt) {
        boolean lock = mode == Mode.EXCLUSIVE;
        if (lock && heldHere) {
            return new Decision.Reenter();
        }
        // A derived key is made of all that counts, so whoever has it has the same call.
        if (!lock && key.kind() != KeyKind.DERIVED && !key.fingerprint().matches(record.fingerprint())) {
            return new Decision.Refuse(ErrorCode.CONFLICT);
        }
        if (record.state() != KeyState.DONE) {
            return new Decision.Refuse(record.isRunning() ? ErrorCode.IN_PROGRESS : ErrorCode.OUTCOME_UNKNOWN);
        }
        if (mode != Mode.REPLAY && !ofEarlierAttempt) {
            return new Decision.Refuse(ErrorCode.DUPLICATE);
        }
        // On a thread that has lost its request, a second user would otherwise be handed the first one's receipt.
        boolean stranger = key.callerLost()
                && record.fingerprint().caller() != null
                && record.result().bytes().length > 0;
        return stranger ? new Decision.Refuse(ErrorCode.CONFLICT) : new Decision.Replay(record.result());
    }
}
