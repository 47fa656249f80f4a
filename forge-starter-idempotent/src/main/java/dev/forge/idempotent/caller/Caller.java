package dev.forge.idempotent.caller;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who calls. The first four parts are values to hash.
 *
 * @param identity the name, with the tenant; it is the same on every retry
 * @param credentials what stands in for a missing principal; it can change between retries
 * @param signs other headers and cookies that look like a login or a tenant. They can change between retries too
 * @param address the last resort, when there is neither a name nor a credential
 * @param evidence what a call must share with the first one to be given its result
 * @param unknown set where the call may well have a user of whom its thread knows nothing, unless it is a job's
 */
public record Caller(
        @Nullable Object identity,
        @Nullable Object credentials,
        @Nullable Object signs,
        @Nullable String address,
        Evidence evidence,
        @Nullable JobDetector unknown) {

    /** A listener or a job, or any caller where the caller does not count. */
    public static final Caller NOBODY = new Caller(null, null, null, null, Evidence.NOT_NEEDED);

    Caller(
            @Nullable Object identity,
            @Nullable Object credentials,
            @Nullable Object signs,
            @Nullable String address,
            Evidence evidence) {
        this(identity, credentials, signs, address, evidence, null);
    }

    /** Whether the call may have a user that its thread did not know. It is slow to ask. */
    public boolean isLost() {
        return unknown != null && !unknown.isJob();
    }

    /** What tells callers with one identity apart: in a derived key, and in the fingerprint of any other. */
    public @Nullable Object proof() {
        return signs == null ? credentials : credentials == null ? signs : List.of(credentials, signs);
    }

    public boolean isNobody() {
        return identity == null && credentials == null && address == null;
    }

    /** Whether the application's resolver named it, which leaves nothing to guess. */
    public boolean isResolved() {
        return identity != null && evidence.equals(Evidence.NOT_NEEDED);
    }
}
