package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.caller.Evidence;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import org.jspecify.annotations.Nullable;

/** The one rule for a key that is taken, whether its record came from Redis, the ledger or an unacknowledged message. */
final class Judge {

    private Judge() {}

    /**
     * @param heldHere whether the record's call is the asking thread's own, which has yet to let go of the key
     * @param ofEarlierAttempt whether an earlier attempt of this step's run left the record
     * @param sharedBy the kind of key by which calls come to share this record. For a step it can be that of its run
     */
    static Decision judge(
            StoredRecord record, CallKey key, Mode mode, boolean heldHere, boolean ofEarlierAttempt, KeyKind sharedBy) {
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
        if ((mode != Mode.REPLAY && !ofEarlierAttempt) || hadOtherState(record, key)) {
            return new Decision.Refuse(ErrorCode.DUPLICATE);
        }
        return doubt(record, key, sharedBy) == null
                ? new Decision.Replay(Evidence.strip(record.result()))
                : new Decision.Refuse(ErrorCode.CONFLICT);
    }

    /**
     * For a form's post under a derived key, which may find the state that its first click has left. One that may be
     * another user's is a duplicate like any other.
     */
    static Decision ofSecondClick(StoredRecord record, CallKey key, KeyKind sharedBy) {
        return record.state() == KeyState.DONE && doubt(record, key, sharedBy) == null
                ? new Decision.Replay(Evidence.strip(record.result()))
                : judge(record, key, Mode.REJECT, false, false, sharedBy);
    }

    /** The last page of a wizard sends equal bytes for each order, which is in the session. */
    private static boolean hadOtherState(StoredRecord record, CallKey key) {
        Fingerprint own = key.fingerprint();
        return key.kind() == KeyKind.DERIVED
                && record.fingerprint().caller() != null
                && !new Fingerprint(null, own.arguments(), own.verbatim()).matches(record.fingerprint());
    }

    /** Why the record's result may be another user's, with the remedy; null if it is this caller's or holds nothing. */
    static @Nullable String doubt(StoredRecord record, CallKey key, KeyKind sharedBy) {
        if (record.result().bytes().length == 0) {
            return null;
        }
        String differs = key.caller().evidence().differenceFrom(record.result(), sharedBy.isGuessable());
        if (differs != null) {
            return "it differs from the first call in " + differs + ". Name the caller in a CallerResolver bean";
        }
        // All lost callers have the same derived keys. Under another key, only a known caller's result is private.
        boolean mayBePrivate =
                sharedBy == KeyKind.DERIVED || record.fingerprint().caller() != null;
        return mayBePrivate && key.caller().isLost()
                ? "its thread does not know the caller. Run it on an executor that is a bean"
                : null;
    }
}
