package dev.forge.idempotent;

/** The state of a key that is taken. */
public enum KeyState {
    /** Its call is running, or crashed less than a lease ago. */
    RUNNING,
    /** Its call succeeded. */
    DONE,
    /** Its call may have had its effect. */
    UNKNOWN
}
