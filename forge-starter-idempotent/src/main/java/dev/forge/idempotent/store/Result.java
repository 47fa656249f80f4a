package dev.forge.idempotent.store;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What a finished call left for its duplicates. */
@SuppressWarnings("ArrayRecordComponent") // Up to a megabyte, never changed, and so never copied.
public record Result(Kind kind, byte[] bytes) {

    public static final Result NONE = new Result(Kind.NONE, new byte[0]);
    public static final Result NULL = new Result(Kind.NULL, new byte[0]);

    /** The order is part of the stored format. */
    public enum Kind {
        /** Nothing to replay. */
        NONE,
        /** The method returned null or nothing. */
        NULL,
        /** The method's value, as the result codec wrote it. */
        VALUE,
        /** A rendered HTTP response. */
        RESPONSE
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Result result && kind == result.kind && Arrays.equals(bytes, result.bytes);
    }

    @Override
    public int hashCode() {
        return 31 * kind.hashCode() + Arrays.hashCode(bytes);
    }
}
