package dev.forge.idempotent;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** Why a call was refused. */
public enum ErrorCode {
    /** It was done before. */
    DUPLICATE(409, IdempotentException.Duplicate::new),
    /** The first call is still running. */
    IN_PROGRESS(409, IdempotentException.InProgress::new),
    /** The key was used with other arguments, or by another caller. */
    CONFLICT(422, IdempotentException.Conflict::new),
    /** It was done before, but there is no result to replay. */
    RESULT_UNAVAILABLE(409, IdempotentException.ResultUnavailable::new),
    /** It ran before, and may have had its effect. */
    OUTCOME_UNKNOWN(409, IdempotentException.OutcomeUnknown::new),
    /** The key, a part of it or the token is null or blank. */
    KEY_MISSING(400, IdempotentException.KeyMissing::new),
    /** The key is malformed, or cannot be made from these arguments. */
    KEY_INVALID(400, IdempotentException.KeyInvalid::new),
    /** The token is unknown, expired or another caller's. */
    TOKEN_INVALID(400, IdempotentException.TokenInvalid::new),
    /** The store is down and the method fails closed. */
    STORE_UNAVAILABLE(503, IdempotentException.StoreUnavailable::new);

    private final String code = name().toLowerCase(Locale.ROOT);
    private final int httpStatus;

    @SuppressWarnings("ImmutableEnumChecker") // A constructor reference has no state.
    private final Function<String, IdempotentException> constructor;

    ErrorCode(int httpStatus, Function<String, IdempotentException> constructor) {
        this.httpStatus = httpStatus;
        this.constructor = constructor;
    }

    /** The error with this {@link #code}, such as one that another service answered. */
    public static Optional<ErrorCode> of(String code) {
        return Arrays.stream(values()).filter(error -> error.code.equals(code)).findFirst();
    }

    /** The name that clients see, such as {@code in_progress}. */
    public String code() {
        return code;
    }

    /** The status that answers it over HTTP. */
    public int httpStatus() {
        return httpStatus;
    }

    /** Whether the same call may succeed in a moment. */
    public boolean isTransient() {
        return this == IN_PROGRESS || this == STORE_UNAVAILABLE;
    }

    /** A new exception of this kind. */
    public IdempotentException exception(String message) {
        return constructor.apply(message);
    }
}
