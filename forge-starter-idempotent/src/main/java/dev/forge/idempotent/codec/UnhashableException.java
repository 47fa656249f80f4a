package dev.forge.idempotent.codec;

import org.jspecify.annotations.Nullable;

/** A value cannot be hashed. The message names its path, its type and the remedy, never data. */
public final class UnhashableException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    UnhashableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
