package dev.forge.idempotent.upgrade;

import org.jspecify.annotations.Nullable;

/**
 * Who called, as the released formats hashed it.
 *
 * @param signs headers that looked like a login. They went into the fingerprint, and into no key
 */
record ReleasedCaller(
        @Nullable Object identity,
        @Nullable Object credentials,
        @Nullable String address,
        @Nullable Object signs) {

    static final ReleasedCaller NOBODY = known(null, null);

    static ReleasedCaller known(@Nullable Object identity, @Nullable Object credentials) {
        return new ReleasedCaller(identity, credentials, null, null);
    }

    @Nullable
    Object proof() {
        return signs != null ? signs : credentials;
    }

    boolean isNobody() {
        return identity == null && credentials == null && address == null;
    }
}
