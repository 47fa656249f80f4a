package dev.forge.idempotent.engine;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import org.jspecify.annotations.Nullable;

/**
 * One call's request for a key.
 *
 * @param parent the key of the guarded call that makes this one
 * @param mode never {@code AUTO}
 */
public record ClaimRequest(
        String operation,
        Digest key,
        Fingerprint fingerprint,
        @Nullable Digest parent,
        Mode mode,
        Policy policy,
        Purpose purpose) {

    /** What the record stands for, which decides what its loss means. */
    public enum Purpose {
        /** A call that may run again if the record is lost. */
        CALL,
        /** A call that the ledger stops if the record is lost, so a lost lease is no cause for alarm. */
        CALL_IN_LEDGER,
        /** A note beside a call, whose own record raises the alarm if both are lost. */
        MARKER,
        /**
         * A permit for one call, such as an issued token. Once the store has had it, it is never sent again: the record of its
         * use may have been lost with it.
         */
        PERMIT
    }

    public ClaimRequest(
            String operation, Digest key, Fingerprint fingerprint, @Nullable Digest parent, Mode mode, Policy policy) {
        this(operation, key, fingerprint, parent, mode, policy, Purpose.CALL);
    }
}
