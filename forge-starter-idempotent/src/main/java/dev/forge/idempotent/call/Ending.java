package dev.forge.idempotent.call;

/** The three ways in which a call or its transaction ends. */
enum Ending {
    DONE,
    FAILED,
    UNKNOWN
}
