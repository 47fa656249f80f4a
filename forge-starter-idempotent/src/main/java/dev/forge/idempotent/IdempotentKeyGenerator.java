package dev.forge.idempotent;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** Makes a business key in code. Name the bean in {@link Idempotent#keyGenerator}. */
@FunctionalInterface
public interface IdempotentKeyGenerator {

    /** Returns the key, or a list of its parts. A null or blank key or part is {@code key_missing}. */
    @Nullable
    Object generate(Method method, @Nullable Object[] arguments);
}
