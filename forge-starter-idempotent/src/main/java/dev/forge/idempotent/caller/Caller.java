package dev.forge.idempotent.caller;

import org.jspecify.annotations.Nullable;

/**
 * Who calls, as values to hash.
 *
 * @param identity the name, with the tenant; it is the same on every retry
 * @param credentials what stands in for a missing principal; it can change between retries
 * @param address the last resort, when neither can be relied on; empty if it does not count
 * @param signs headers that look like a login that nobody has told us of, with any credentials. They may as well be new
 *     for each request, so they can make a conflict but never another key
 */
public record Caller(
        @Nullable Object identity,
        @Nullable Object credentials,
        @Nullable String address,
        @Nullable Object signs) {

    /** A listener or a job, or any caller where the caller does not count. */
    public static final Caller NOBODY = new Caller(null, null, null, null);

    /** A call in a web application, on a thread that neither serves a request nor runs a listener or a job. */
    public static final Caller LOST = new Caller(null, null, null, "lost");

    public static Caller known(@Nullable Object identity, @Nullable Object credentials) {
        return new Caller(identity, credentials, null, null);
    }

    /** What must match beside the identity, when a key returns. */
    public @Nullable Object proof() {
        return signs != null ? signs : credentials;
    }

    public boolean isNobody() {
        return identity == null && credentials == null && address == null;
    }
}
