package dev.forge.idempotent.key;

import org.jspecify.annotations.Nullable;

/**
 * Who calls, as values to hash.
 *
 * @param identity the name, with the tenant; it is the same on every retry
 * @param credentials what stands in for a missing principal; it can change between retries
 * @param address the last resort, when there is neither
 */
record Caller(
        @Nullable Object identity,
        @Nullable Object credentials,
        @Nullable String address) {

    /** A listener or a job, or any caller where the caller does not count. */
    static final Caller NOBODY = new Caller(null, null, null);

    boolean isNobody() {
        return identity == null && credentials == null && address == null;
    }
}
