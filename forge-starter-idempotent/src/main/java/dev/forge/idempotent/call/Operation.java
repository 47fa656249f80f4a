package dev.forge.idempotent.call;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.Terms;
import dev.forge.idempotent.key.Expression;
import dev.forge.idempotent.key.KeyRule;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A guarded operation, with its settings resolved.
 *
 * @param resultType the type of the value, inside any future or {@code Mono}
 * @param unless the operation's own test of a result
 * @param message the text or code of a rejection; empty for ours
 */
public record Operation(
        String name,
        KeyRule rule,
        Mode mode,
        Terms terms,
        Type resultType,
        @Nullable Expression unless,
        List<Class<? extends Throwable>> keepOn,
        String message,
        boolean ledger) {}
