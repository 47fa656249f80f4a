package dev.forge.idempotent;

/** What a call does while the store is down. */
public enum OnUnavailable {
    /** As {@code idempotent.on-unavailable} says. */
    DEFAULT,
    /** It runs, guarded within this instance alone. */
    PROCEED,
    /** It is refused with {@code store_unavailable}. */
    FAIL
}
