package dev.forge.idempotent.codec.value;

import dev.forge.idempotent.support.Supertypes;
import java.lang.reflect.Method;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** A supertype from an optional library, found by name so that the library is never loaded. */
public record LibraryType(Class<?> type) {

    /** A public method, looked up once. */
    public record Call(Method method) {

        public Object on(@Nullable Object target, @Nullable Object... arguments) {
            return Objects.requireNonNull(nullableOn(target, arguments));
        }

        /** Calls a static method. */
        public Object onClass(@Nullable Object... arguments) {
            return on(null, arguments);
        }

        public @Nullable Object nullableOn(@Nullable Object target, @Nullable Object... arguments) {
            return ReflectionUtils.invokeMethod(method, target, arguments);
        }
    }

    public static boolean is(Class<?> type, String name) {
        return find(type, name) != null;
    }

    public static @Nullable LibraryType find(@Nullable Class<?> type, String... names) {
        Class<?> found = Supertypes.find(type, names);
        return found == null ? null : new LibraryType(found);
    }

    /** Another class of the same library. */
    public LibraryType sibling(String name) {
        try {
            return new LibraryType(Class.forName(name, false, type.getClassLoader()));
        } catch (ClassNotFoundException e) {
            throw CodecException.of(type, e);
        }
    }

    public Call call(String name, Class<?>... parameters) {
        try {
            return new Call(type.getMethod(name, parameters));
        } catch (NoSuchMethodException e) {
            throw CodecException.of(type, e);
        }
    }
}
