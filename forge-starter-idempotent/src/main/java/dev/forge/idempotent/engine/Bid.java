package dev.forge.idempotent.engine;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.codec.Digest;
import dev.forge.idempotent.store.Fingerprint;
import org.jspecify.annotations.Nullable;

/**
 * One call's request for a key.
 *
 * @param parent the key of the guarded call that makes this one
 * @param mode never {@code AUTO}
 */
public record Bid(
        String operation,
        Digest key,
        Fingerprint fingerprint,
        @Nullable Digest parent,
        Mode mode,
        Terms terms) {}
