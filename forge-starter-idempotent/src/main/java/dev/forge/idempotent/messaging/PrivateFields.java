package dev.forge.idempotent.messaging;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.InvalidPropertyException;
import org.springframework.util.ReflectionUtils;

/**
 * Reads a library's setting that has no public getter. One class for each library names its fields, and reads or checks
 * them as a container is hooked, so a version that lacks one fails the start.
 */
public final class PrivateFields {

    private PrivateFields() {}

    public static @Nullable Object read(Object owner, String field) {
        try {
            return new DirectFieldAccessor(owner).getPropertyValue(field);
        } catch (InvalidPropertyException e) {
            throw new IllegalStateException(unsupported(owner.getClass(), "no field " + field), e);
        }
    }

    /** Checks a field that can only be read later. */
    public static void require(Class<?> owner, String field, Class<?> type) {
        var found = ReflectionUtils.findField(owner, field);
        if (found == null || !type.isAssignableFrom(found.getType())) {
            throw new IllegalStateException(unsupported(owner, "no field " + field));
        }
    }

    static String unsupported(Class<?> owner, String lack) {
        return "@Idempotent cannot work with this version of " + owner.getName() + ": it has " + lack
                + ". Upgrade the starter, or use the library's version that it was released for.";
    }
}
