package dev.forge.idempotent.it.torture;

/** The admitted ways in which a method can run twice without the ledger. */
enum Limit {
    CRASH,
    LOST_LEASE,
    LOST_RECORD,
    OUTAGE
}
