package dev.forge.idempotent.key;

/** What a key was made from. The names go into the keys. */
public enum KeyKind {
    DERIVED,
    BUSINESS,
    CLIENT,
    TOKEN,
    MESSAGE,
    /** A message with no id. Nothing tells its redelivery from a second send, so it always runs. */
    NONE;

    /** Whether another user could arrive at such a key without knowing it. */
    public boolean isGuessable() {
        return this == DERIVED || this == BUSINESS;
    }
}
