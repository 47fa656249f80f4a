package dev.forge.idempotent;

import org.jspecify.annotations.Nullable;

/** A call was refused, and its method did not run. Each {@link ErrorCode} has a subclass. */
public abstract sealed class IdempotentException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final ErrorCode error;
    private volatile @Nullable String reference;

    private IdempotentException(ErrorCode error, String message) {
        // Only a bad key can be a fault in the calling code. The rest is routine, and a stack would only slow it.
        super(message, null, true, error == ErrorCode.KEY_MISSING || error == ErrorCode.KEY_INVALID);
        this.error = error;
    }

    /** Why the call was refused. */
    public ErrorCode error() {
        return error;
    }

    /** The error's name as clients see it, such as {@code in_progress}. */
    public String code() {
        return error.code();
    }

    /**
     * What to quote to support, who can look the refusal up at the actuator endpoint. It is safe to show and to put in a
     * URL. Null only if no guard refused a call, as in an exception that the application has made.
     */
    public @Nullable String reference() {
        return reference;
    }

    /** Sets the {@link #reference}, unless there is one, and returns this exception. */
    public IdempotentException withReference(@Nullable String reference) {
        if (this.reference == null) {
            this.reference = reference;
        }
        return this;
    }

    /** See {@link ErrorCode#DUPLICATE}. */
    public static final class Duplicate extends IdempotentException {
        private static final long serialVersionUID = 1;

        Duplicate(String message) {
            super(ErrorCode.DUPLICATE, message);
        }
    }

    /** See {@link ErrorCode#IN_PROGRESS}. */
    public static final class InProgress extends IdempotentException {
        private static final long serialVersionUID = 1;

        InProgress(String message) {
            super(ErrorCode.IN_PROGRESS, message);
        }
    }

    /** See {@link ErrorCode#CONFLICT}. */
    public static final class Conflict extends IdempotentException {
        private static final long serialVersionUID = 1;

        Conflict(String message) {
            super(ErrorCode.CONFLICT, message);
        }
    }

    /** See {@link ErrorCode#RESULT_UNAVAILABLE}. */
    public static final class ResultUnavailable extends IdempotentException {
        private static final long serialVersionUID = 1;

        ResultUnavailable(String message) {
            super(ErrorCode.RESULT_UNAVAILABLE, message);
        }
    }

    /** See {@link ErrorCode#OUTCOME_UNKNOWN}. */
    public static final class OutcomeUnknown extends IdempotentException {
        private static final long serialVersionUID = 1;

        OutcomeUnknown(String message) {
            super(ErrorCode.OUTCOME_UNKNOWN, message);
        }
    }

    /** See {@link ErrorCode#KEY_MISSING}. */
    public static final class KeyMissing extends IdempotentException {
        private static final long serialVersionUID = 1;

        KeyMissing(String message) {
            super(ErrorCode.KEY_MISSING, message);
        }
    }

    /** See {@link ErrorCode#KEY_INVALID}. */
    public static final class KeyInvalid extends IdempotentException {
        private static final long serialVersionUID = 1;

        KeyInvalid(String message) {
            super(ErrorCode.KEY_INVALID, message);
        }
    }

    /** See {@link ErrorCode#TOKEN_INVALID}. */
    public static final class TokenInvalid extends IdempotentException {
        private static final long serialVersionUID = 1;

        TokenInvalid(String message) {
            super(ErrorCode.TOKEN_INVALID, message);
        }
    }

    /** See {@link ErrorCode#STORE_UNAVAILABLE}. */
    public static final class StoreUnavailable extends IdempotentException {
        private static final long serialVersionUID = 1;

        StoreUnavailable(String message) {
            super(ErrorCode.STORE_UNAVAILABLE, message);
        }
    }
}
