package dev.forge.idempotent.key;

import dev.forge.idempotent.codec.Digest;
import dev.forge.idempotent.store.Fingerprint;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call's key.
 *
 * @param replayable false where strangers can share the key, as those behind one address do
 * @param token the token that the call spends
 */
public record CallKey(
        KeyKind kind,
        Digest digest,
        Fingerprint fingerprint,
        boolean replayable,
        @Nullable PresentedToken token) {

    /** A token that has yet to be checked, and the holders whose tokens its sender may spend. */
    public record PresentedToken(String text, List<Object> holders) {}
}
