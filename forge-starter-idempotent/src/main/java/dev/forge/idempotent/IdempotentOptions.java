package dev.forge.idempotent;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An operation for {@link IdempotentTemplate}. Each part means what the {@link Idempotent} attribute of that name does,
 * and a null duration is the application's default.
 */
public record IdempotentOptions(
        String name,
        Mode mode,
        Scope scope,
        @Nullable Duration expire,
        @Nullable Duration lease,
        @Nullable Duration waitFor,
        OnUnavailable onUnavailable,
        List<Class<? extends Throwable>> keepOn) {

    /** An operation that replays its result, with the application's defaults. */
    public static IdempotentOptions named(String name) {
        return new IdempotentOptions(name, Mode.REPLAY, Scope.AUTO, null, null, null, OnUnavailable.DEFAULT, List.of());
    }

    /** See {@link Idempotent#mode}. */
    public IdempotentOptions withMode(Mode mode) {
        return new IdempotentOptions(name, mode, scope, expire, lease, waitFor, onUnavailable, keepOn);
    }

    /** See {@link Idempotent#scope}. */
    public IdempotentOptions withScope(Scope scope) {
        return new IdempotentOptions(name, mode, scope, expire, lease, waitFor, onUnavailable, keepOn);
    }

    /** See {@link Idempotent#expire}. */
    public IdempotentOptions withExpire(Duration expire) {
        return new IdempotentOptions(name, mode, scope, expire, lease, waitFor, onUnavailable, keepOn);
    }

    /** See {@link Idempotent#lease}. */
    public IdempotentOptions withLease(Duration lease) {
        return new IdempotentOptions(name, mode, scope, expire, lease, waitFor, onUnavailable, keepOn);
    }

    /** See {@link Idempotent#waitFor}. */
    public IdempotentOptions withWaitFor(Duration waitFor) {
        return new IdempotentOptions(name, mode, scope, expire, lease, waitFor, onUnavailable, keepOn);
    }

    /** See {@link Idempotent#onUnavailable}. */
    public IdempotentOptions withOnUnavailable(OnUnavailable onUnavailable) {
        return new IdempotentOptions(name, mode, scope, expire, lease, waitFor, onUnavailable, keepOn);
    }

    /** See {@link Idempotent#keepOn}. */
    public IdempotentOptions withKeepOn(List<Class<? extends Throwable>> keepOn) {
        return new IdempotentOptions(name, mode, scope, expire, lease, waitFor, onUnavailable, keepOn);
    }
}
