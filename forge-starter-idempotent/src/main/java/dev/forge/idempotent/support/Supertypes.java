package dev.forge.idempotent.support;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Recognises a type by the name of a supertype, which need not be on the class path. */
public final class Supertypes {

    private Supertypes() {}

    /** Whether the type has one of these names, or extends or implements a type that has. */
    public static boolean isAny(Class<?> type, String... names) {
        return find(type, names) != null;
    }

    public static @Nullable Class<?> find(@Nullable Class<?> type, String... names) {
        if (type == null || Arrays.asList(names).contains(type.getName())) {
            return type;
        }
        for (Class<?> implemented : type.getInterfaces()) {
            Class<?> found = find(implemented, names);
            if (found != null) {
                return found;
            }
        }
        return find(type.getSuperclass(), names);
    }
}
