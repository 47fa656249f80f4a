package dev.forge.idempotent.messaging;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.SetUpFault;
import dev.forge.idempotent.support.Futures;
import org.jspecify.annotations.Nullable;

/** Tells the guard's refusals from a listener's own failures, and those that last from those that do not. */
public final class Refusals {

    private Refusals() {}

    /** The refusal among an exception's causes. A mistake in the application is reported as a temporary one. */
    public static @Nullable IdempotentException in(Throwable failure) {
        return Futures.causes(failure)
                .filter(cause -> cause instanceof IdempotentException || cause instanceof SetUpFault)
                .findFirst()
                .map(cause -> cause instanceof IdempotentException refusal
                        ? refusal
                        : SetUpFault.mark(ErrorCode.STORE_UNAVAILABLE.exception(String.valueOf(cause.getMessage()))))
                .orElse(null);
    }

    /** Whether the message is not at fault, and can run once its key is free, Redis is back or the mistake is put right. */
    static boolean isTemporary(IdempotentException refusal) {
        return refusal.error().isTransient() || SetUpFault.is(refusal);
    }
}
