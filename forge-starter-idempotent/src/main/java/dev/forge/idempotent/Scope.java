package dev.forge.idempotent;

/** How the caller counts in a key. */
public enum Scope {
    /** A business key is common to all callers, and a second caller gets a conflict. Other keys are per caller. */
    AUTO,
    /** Each caller has its own keys. */
    CALLER,
    /** The caller does not count, so one caller can get another's result. */
    SHARED
}
