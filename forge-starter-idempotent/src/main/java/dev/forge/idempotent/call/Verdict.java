package dev.forge.idempotent.call;

import dev.forge.idempotent.call.envelope.FailureEnvelope;
import dev.forge.idempotent.call.envelope.KotlinResult;
import dev.forge.idempotent.spi.EntryPoint;
import org.jspecify.annotations.Nullable;

/** What the value that a method has returned says about its call. One rule serves every entry point. */
public enum Verdict {
    SUCCESS,
    /** The application has said so, by {@code unless}, an HTTP status or a GraphQL error. */
    STATED_FAILURE,
    /** The value looks like a {@link FailureEnvelope}. */
    GUESSED_FAILURE,
    /** The value is Kotlin's {@code Result.failure}, which counts as the exception in it. */
    EXCEPTION;

    static Verdict of(GuardedCall call, @Nullable Object value) {
        EntryPoint entry = call.entry;
        ResultEncoder results = call.calls.results();
        Object body = entry.unwrapped(value);
        if (call.operation.unless() == null && KotlinResult.exceptionIn(body) != null) {
            return EXCEPTION;
        }
        if (results.isFailure(call.operation, value, body) || entry.isFailure(value)) {
            return STATED_FAILURE;
        }
        return !results.hasUnless(call.operation) && FailureEnvelope.isFailure(body) && !entry.isSuccess(value)
                ? GUESSED_FAILURE
                : SUCCESS;
    }
}
