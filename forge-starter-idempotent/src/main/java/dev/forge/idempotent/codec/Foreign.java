package dev.forge.idempotent.codec;

import dev.forge.idempotent.support.Supertypes;
import java.lang.reflect.Method;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** A supertype from an optional library, found by name so that the library is never loaded. */
record Foreign(Class<?> type) {

    /** A public method, looked up once. */
    record Call(Method method) {

        Object on(@Nullable Object target, @Nullable Object... arguments) {
            return Objects.requireNonNull(nullableOn(target, arguments));
        }

        /** Calls a static method. */
        Object onClass(@Nullable Object... arguments) {
            return on(null, arguments);
        }

        @Nullable
        Object nullableOn(@Nullable Object target, @Nullable Object... arguments) {
            return ReflectionUtils.invokeMethod(method, target, arguments);
        }
    }

    static boolean is(Class<?> type, String name) {
        return find(type, name) != null;
    }

    static @Nullable Foreign find(@Nullable Class<?> type, String... names) {
        Class<?> found = Supertypes.find(type, names);
        return found == null ? null : new Foreign(found);
    }

    /** Another class of the same library. */
    Foreign sibling(String name) {
        try {
            return new Foreign(Class.forName(name, false, type.getClassLoader()));
        } catch (ClassNotFoundException e) {
            throw CodecException.of(type, e);
        }
    }

    Call call(String name, Class<?>... parameters) {
        try {
            return new Call(type.getMethod(name, parameters));
        } catch (NoSuchMethodException e) {
            throw CodecException.of(type, e);
        }
    }
}
