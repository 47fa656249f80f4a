package dev.forge.idempotent;

/** Where a key comes from. */
public enum KeySource {
    /** The business key if there is one, else the client's key or the message's id, else a derived key. */
    AUTO,
    /** The client must send an {@code Idempotency-Key}. */
    HEADER,
    /** The client must send a token from {@link IdempotentTokenService}. */
    TOKEN
}
