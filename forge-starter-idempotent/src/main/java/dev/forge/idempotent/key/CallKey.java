package dev.forge.idempotent.key;

import dev.forge.idempotent.caller.Caller;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call's key.
 *
 * @param replayable false where strangers can share the key, as those behind one address do
 * @param token the token that the call spends
 * @param request the one that the key was made for
 */
public record CallKey(
        KeyKind kind,
        Digest digest,
        Fingerprint fingerprint,
        boolean replayable,
        Caller caller,
        @Nullable PresentedToken token,
        @Nullable Request request) {

    /** The one key of a step, in place of its derived ones. */
    public CallKey withDigest(Digest other) {
        return new CallKey(kind, other, Fingerprint.NONE, replayable, caller, token, request);
    }

    /** Whether the call may well have a user, of whom its thread knows nothing. */
    public boolean callerLost() {
        return caller.equals(Caller.LOST);
    }

    /** The second key that a derived one has if it was made of a request's body: that of the very bytes. */
    public @Nullable Digest verbatim() {
        return kind == KeyKind.DERIVED ? fingerprint.verbatim() : null;
    }

    /** A token that has yet to be checked, and the holders whose tokens its sender may spend. */
    public record PresentedToken(String text, List<Object> holders) {}
}
