package dev.forge.idempotent.call;

import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The key that version 1 of the stored format gave a call. Most calls never need it, so it is made late. */
public final class FormerKey {

    private final Supplier<@Nullable CallKey> maker;
    private volatile @Nullable CallKey key;
    private volatile boolean made;
    private volatile @Nullable Digest toRead;

    FormerKey(Supplier<@Nullable CallKey> maker) {
        this.maker = maker;
    }

    /** Null if version 1 would have refused the call. */
    @Nullable
    CallKey get() {
        if (!made) {
            key = maker.get();
            made = true;
        }
        return key;
    }

    @Nullable
    Digest digest() {
        CallKey former = get();
        return former == null ? null : former.digest();
    }

    /** Says that the store must be asked for it. It is made now, while this thread knows the caller. */
    void lookUp() {
        toRead = digest();
    }

    public @Nullable Digest toRead() {
        return toRead;
    }

    /** The digest, if it was made before the method could change the arguments. */
    @Nullable
    Digest known() {
        CallKey former = key;
        return former == null ? null : former.digest();
    }

    /** The token with the holders that version 1 may have issued it to. */
    CallKey.PresentedToken widen(CallKey.PresentedToken token) {
        CallKey former = get();
        return former == null || former.token() == null
                ? token
                : new CallKey.PresentedToken(
                        token.text(),
                        Stream.concat(token.holders().stream(), former.token().holders().stream())
                                .toList());
    }

    /** The record with each part of its fingerprint that is this call's in version 1 put as it is today. */
    StoredRecord translate(StoredRecord record, Fingerprint today) {
        Fingerprint stored = record.fingerprint();
        CallKey former = today.matches(stored) || !record.isOfVersion1() ? null : get();
        if (former == null) {
            return record;
        }
        Fingerprint then = former.fingerprint();
        Fingerprint translated = new Fingerprint(
                Objects.equals(stored.caller(), then.caller()) ? today.caller() : stored.caller(),
                Objects.equals(stored.arguments(), then.arguments()) ? today.arguments() : stored.arguments(),
                stored.verbatim());
        return new StoredRecord(record.state(), record.owner(), translated, record.parent(), record.result());
    }
}
