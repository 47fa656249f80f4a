package dev.forge.idempotent.key;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call's key.
 *
 * @param replayable false where strangers can share the key, as those behind one address do
 * @param callerLost whether the call may well have a user, of whom its thread knows nothing
 * @param token the token that the call spends
 * @param resource the key that remembers this caller's latest request to the same resource
 * @param sameInVersion1 whether the digest is sure to be what that version of the stored format had
 */
public record CallKey(
        KeyKind kind,
        Digest digest,
        Fingerprint fingerprint,
        boolean replayable,
        boolean callerLost,
        @Nullable PresentedToken token,
        @Nullable Digest resource,
        boolean sameInVersion1) {

    public CallKey withDigest(Digest other, @Nullable Digest verbatim) {
        Fingerprint both = verbatim == null ? fingerprint : new Fingerprint(null, other, verbatim);
        return new CallKey(kind, other, both, replayable, callerLost, token, resource, false);
    }

    /** A second key that a derived one has if it, or its parent's, was made of a request's body: that of the very bytes. */
    public @Nullable Digest verbatim() {
        return kind == KeyKind.DERIVED ? fingerprint.verbatim() : null;
    }

    /** A token that has yet to be checked, and the holders whose tokens its sender may spend. */
    public record PresentedToken(String text, List<Object> holders) {}
}
