package dev.forge.idempotent.key;

/** What a key was made from. The names go into the keys. */
public enum KeyKind {
    DERIVED,
    BUSINESS,
    CLIENT,
    TOKEN,
    MESSAGE
}
