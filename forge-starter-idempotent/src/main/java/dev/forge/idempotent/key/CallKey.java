package dev.forge.idempotent.key;

import dev.forge.idempotent.caller.Caller;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A call's key.
 *
 * @param fingerprint for a derived key, the call's keys, if it has several: without the server's state in the place of the
 *     caller, by its values in that of the arguments, and by its bytes
 * @param replayable false where strangers can share the key, as those behind one address do
 * @param token the token that the call spends
 * @param request the one that the key was made for
 * @param ofCallAlone makes a derived key without the request, the credentials and the address; null if it holds none
 */
public record CallKey(
        KeyKind kind,
        Digest digest,
        Fingerprint fingerprint,
        boolean replayable,
        Caller caller,
        @Nullable PresentedToken token,
        @Nullable Request request,
        @Nullable Supplier<Digest> ofCallAlone) {

    public CallKey(
            KeyKind kind,
            Digest digest,
            Fingerprint fingerprint,
            boolean replayable,
            Caller caller,
            @Nullable PresentedToken token,
            @Nullable Request request) {
        this(kind, digest, fingerprint, replayable, caller, token, request, null);
    }

    /** What a run knows a step by. A retry must find it again, whatever has changed in the request since. */
    public Digest inRun() {
        return ofCallAlone == null ? digest : ofCallAlone.get();
    }

    /** The one key of a step, in place of its derived ones. */
    public CallKey withDigest(Digest other) {
        return new CallKey(kind, other, Fingerprint.NONE, replayable, caller, token, request);
    }

    public CallKey withCaller(Caller other) {
        return new CallKey(kind, digest, fingerprint, replayable, other, token, request);
    }

    /** The second key that a derived one has if it was made of a request's body: that of the very bytes. */
    public @Nullable Digest verbatim() {
        return kind == KeyKind.DERIVED ? fingerprint.verbatim() : null;
    }

    /** The keys to claim, in the order in which they count: the least exact comes first, and {@link #digest} last. */
    public List<Digest> digests() {
        List<Digest> all = new ArrayList<>(3);
        if (kind == KeyKind.DERIVED && fingerprint.caller() != null) {
            all.add(fingerprint.caller());
        }
        Digest ofBytes = verbatim();
        if (ofBytes != null) {
            all.add(ofBytes);
        }
        all.add(digest);
        return all;
    }

    /** A token that has yet to be checked, and the holders whose tokens its sender may spend. */
    public record PresentedToken(String text, List<Object> holders) {

        public PresentedToken alsoOf(List<Object> more) {
            return new PresentedToken(
                    text, Stream.concat(holders.stream(), more.stream()).toList());
        }
    }
}
