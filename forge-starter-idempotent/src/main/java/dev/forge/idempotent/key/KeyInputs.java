package dev.forge.idempotent.key;

import org.jspecify.annotations.Nullable;

/** What one call brings to its key. Each part is only read when it counts. */
public interface KeyInputs {

    boolean hasBusinessKey();

    /** A value, or a list of parts. */
    @Nullable
    Object businessKey();

    /** The arguments that count. */
    @Nullable
    Object arguments();

    /** Whether anything but the caller must match when a key returns. */
    boolean hasFingerprint();

    /** Whether the user says what must match, in place of the request and the arguments. */
    boolean hasOwnFingerprint();

    @Nullable
    Object ownFingerprint();

    /** A business key and a fingerprint that are already known; a null fingerprint is none. */
    record Given(@Nullable Object businessKey, @Nullable Object arguments) implements KeyInputs {

        @Override
        public boolean hasBusinessKey() {
            return true;
        }

        @Override
        public boolean hasFingerprint() {
            return arguments != null;
        }

        @Override
        public @Nullable Object ownFingerprint() {
            return arguments;
        }

        @Override
        public boolean hasOwnFingerprint() {
            return true;
        }
    }
}
