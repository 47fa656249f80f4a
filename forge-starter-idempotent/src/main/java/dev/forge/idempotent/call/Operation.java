package dev.forge.idempotent.call;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.key.Expression;
import dev.forge.idempotent.key.KeyRule;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.support.Futures;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A guarded operation, with its settings resolved.
 *
 * @param ownExpire whether the policy's {@code expire} is the operation's own, and no default
 * @param resultType the type of the value, inside any future or {@code Mono}
 * @param unless the operation's own test of a result
 * @param message the text or code of a rejection; empty for ours
 */
public record Operation(
        String name,
        KeyRule rule,
        Mode mode,
        Policy policy,
        boolean ownExpire,
        Type resultType,
        @Nullable Expression unless,
        List<Class<? extends Throwable>> keepOn,
        String message,
        boolean ledger) {

    /** Whether {@code keepOn} names the exception or one of its causes. */
    public boolean keepsKeyAfter(Throwable failure) {
        return Futures.causes(failure).anyMatch(cause -> keepOn.stream().anyMatch(type -> type.isInstance(cause)));
    }
}
