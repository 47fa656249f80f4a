package dev.forge.idempotent;

/** What a duplicate gets. */
public enum Mode {
    /** {@link #REPLAY} under a client's key, a skip on a listener, else {@link #REJECT}. */
    AUTO,
    /** An exception, while the first call runs and after it has succeeded. */
    REJECT,
    /** The first call's result. It waits while that call runs, and takes over if it fails. */
    REPLAY,
    /** An exception while the first call runs, whatever its arguments. Afterwards it runs. */
    EXCLUSIVE
}
