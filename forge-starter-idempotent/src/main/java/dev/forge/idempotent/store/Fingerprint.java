package dev.forge.idempotent.store;

import dev.forge.idempotent.codec.Digest;
import org.jspecify.annotations.Nullable;

/** What must match when a key returns. A part that either side lacks matches anything. */
public record Fingerprint(@Nullable Digest caller, @Nullable Digest arguments) {

    public static final Fingerprint NONE = new Fingerprint(null, null);

    public boolean matches(Fingerprint other) {
        return matches(caller, other.caller) && matches(arguments, other.arguments);
    }

    private static boolean matches(@Nullable Digest one, @Nullable Digest other) {
        return one == null || other == null || one.equals(other);
    }
}
