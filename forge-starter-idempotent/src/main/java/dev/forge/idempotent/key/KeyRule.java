package dev.forge.idempotent.key;

import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.spi.Digest;

/**
 * How an operation's keys are made.
 *
 * @param label names the operation in errors
 * @param name the operation's, or for a method with none the signature that its keys belong to
 * @param operation the digest of the application's and the operation's names
 * @param named whether the application chose the name, which then also outranks a handler's route
 * @param takesClientKey whether a client's key or a message's id stands in for a derived key
 */
public record KeyRule(
        String label,
        String name,
        Digest operation,
        boolean named,
        KeySource source,
        Scope scope,
        boolean takesClientKey) {

    /** The rule of a method that has no name of its own. */
    KeyRule unnamed(String signature, Digest lasting) {
        return new KeyRule(label, signature, lasting, false, source, scope, takesClientKey);
    }
}
