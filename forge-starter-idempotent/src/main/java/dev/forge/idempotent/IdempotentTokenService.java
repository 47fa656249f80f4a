package dev.forge.idempotent;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Issues the one-time tokens that {@link KeySource#TOKEN} asks for. */
public interface IdempotentTokenService {

    /** The header that carries a token. */
    String HEADER = "X-Idempotent-Token";

    /** The form or query parameter that carries a token. */
    String PARAMETER = "idempotentToken";

    /** A token that the current caller can spend once, within {@link #lifetime}. */
    String issue();

    /** As {@link #issue()}, without blocking and for the caller of the given request. */
    CompletableFuture<String> issue(CallerDetails request);

    /**
     * Spends a token, in code that has no annotation.
     *
     * @throws IdempotentException {@code duplicate} if it is spent, and {@code token_invalid} if it is unknown, expired
     *     or another caller's
     */
    void consume(String token);

    /** How long a token is good for: {@code idempotent.token.expire}. */
    Duration lifetime();
}
