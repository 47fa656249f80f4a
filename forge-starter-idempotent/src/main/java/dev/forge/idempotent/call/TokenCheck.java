package dev.forge.idempotent.call;

import dev.forge.idempotent.key.CallKey.PresentedToken;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Tells whether a token was issued. */
@FunctionalInterface
public interface TokenCheck {

    /** Gives the time for which the token's use must be remembered, or fails with an {@code IdempotentException}. */
    CompletableFuture<Duration> check(PresentedToken token, boolean failClosed);
}
