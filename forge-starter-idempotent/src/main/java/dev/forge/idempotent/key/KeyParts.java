package dev.forge.idempotent.key;

import dev.forge.idempotent.ErrorCode;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Checks a business key, and makes {@code 42}, {@code 42L} and {@code "42"} one key, whoever supplies it. */
public final class KeyParts {

    private KeyParts() {}

    public static List<Object> of(@Nullable Object key, String label) {
        List<?> given;
        if (key instanceof List<?> list && !list.isEmpty()) {
            given = list;
        } else {
            given = key instanceof Object[] array && array.length > 0
                    ? Arrays.asList(array)
                    : Collections.singletonList(key);
        }
        List<Object> parts = new ArrayList<>(given.size());
        for (Object part : given) {
            parts.add(part(part instanceof Optional<?> optional ? optional.orElse(null) : part, label));
        }
        return parts;
    }

    static RuntimeException missing(String label) {
        return ErrorCode.KEY_MISSING.exception("The key of " + label + ", or a part of it, is null or blank. Supply the"
                + " value, or make the key of one that is always there.");
    }

    private static Object part(@Nullable Object part, String label) {
        if (part == null || isBlank(part)) {
            throw missing(label);
        }
        if (part instanceof BigDecimal decimal) {
            // The plain form of 1e999999999 would fill the heap.
            boolean printable = decimal.precision() < 1000 && Math.abs((long) decimal.scale()) < 1000;
            return printable ? decimal.stripTrailingZeros().toPlainString() : decimal;
        }
        if (part instanceof Enum<?> constant) {
            return constant.name();
        }
        boolean text = part instanceof CharSequence
                || part instanceof UUID
                || part instanceof Boolean
                || part instanceof Character
                || (part instanceof Number && part.getClass().getName().startsWith("java."));
        return text ? part.toString() : part;
    }

    /** Whether it is an object that stands for null. */
    static boolean isAbsent(Object part) {
        return isEmptyOptional(part) || JsonTrees.isNull(part);
    }

    private static boolean isEmptyOptional(Object part) {
        return Optional.empty().equals(part)
                || OptionalLong.empty().equals(part)
                || OptionalInt.empty().equals(part)
                || OptionalDouble.empty().equals(part);
    }

    static boolean isBlank(Object part) {
        if (part instanceof CharSequence text) {
            return text.toString().isBlank();
        }
        if (part instanceof Optional<?> optional) {
            return optional.map(KeyParts::isBlank).orElse(true);
        }
        return isEmptyOptional(part)
                || JsonTrees.isBlank(part)
                || (part instanceof Collection<?> collection && collection.isEmpty())
                || (part instanceof Map<?, ?> map && map.isEmpty())
                || (part.getClass().isArray() && Array.getLength(part) == 0);
    }
}
