package dev.forge.idempotent.key;

import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.codec.Digest;

/**
 * How an operation's keys are made.
 *
 * @param label names the operation in errors
 * @param operation the digest of the application's and the operation's names
 * @param takesClientKey whether a client's key or a message's id stands in for a derived key
 */
public record KeyRule(String label, Digest operation, KeySource source, Scope scope, boolean takesClientKey) {}
