package dev.forge.idempotent.spi;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.KeyState;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The value under a key.
 *
 * <pre>
 * version (1) | state (1) | flags (1) | owner (8) | caller (16)? | arguments (16)? | parent (16)? | verbatim (16)? | result
 * </pre>
 *
 * The three low bits of the flags tell which digests follow, the next two the kind of result, and
 * the sixth whether the last digest does. The scripts read the
 * first two bytes alone: {@code 1, 0} is a running record.
 *
 * @param owner tells this attempt from all others on the key
 * @param parent the key of the guarded call that made this one
 */
@SuppressWarnings("EnumOrdinal") // Golden samples pin the order of the kinds.
public record StoredRecord(
        KeyState state,
        long owner,
        Fingerprint fingerprint,
        @Nullable Digest parent,
        Result result) {

    private static final byte VERSION = 1;
    private static final int OWNER_AT = 3;
    private static final int HEADER_BYTES = 11;
    private static final int DIGEST_BYTES = 16;
    private static final int CALLER = 1;
    private static final int ARGUMENTS = 2;
    private static final int PARENT = 4;
    private static final int KIND_SHIFT = 3;
    private static final int VERBATIM = 32;
    private static final List<KeyState> STATES = List.of(KeyState.RUNNING, KeyState.DONE, KeyState.UNKNOWN);
    private static final List<Result.Kind> KINDS = List.of(Result.Kind.values());

    private static final int NUMBER_BITS = 44;

    /** The high bits of a call's owner, which tell the version of the stored format that made its key. */
    public static final int MARK = 0x73EED;

    /** The owner of an attempt with this number. */
    public static long owner(long number) {
        return ((long) MARK << NUMBER_BITS) | (number & ((1L << NUMBER_BITS) - 1));
    }

    /** The {@link #MARK} of the release that wrote it. */
    public int mark() {
        return (int) (owner >>> NUMBER_BITS);
    }

    public static StoredRecord running(long owner, Fingerprint fingerprint) {
        return new StoredRecord(KeyState.RUNNING, owner, fingerprint, null, Result.NONE);
    }

    public boolean isRunning() {
        return state == KeyState.RUNNING;
    }

    /** The same record with nothing to replay. */
    public StoredRecord withoutResult() {
        return new StoredRecord(state, owner, fingerprint, parent, Result.NONE);
    }

    public byte[] encode() {
        return encode(result.bytes());
    }

    /** What {@link #encode} puts before the result's bytes. */
    public byte[] encodeHeader() {
        return encode(Result.NONE.bytes());
    }

    private byte[] encode(byte[] rest) {
        int digests = flag(fingerprint.caller(), CALLER)
                | flag(fingerprint.arguments(), ARGUMENTS)
                | flag(parent, PARENT)
                | flag(fingerprint.verbatim(), VERBATIM);
        ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + DIGEST_BYTES * Integer.bitCount(digests) + rest.length);
        out.put(VERSION)
                .put((byte) STATES.indexOf(state))
                .put((byte) (digests | (result.kind().ordinal() << KIND_SHIFT)))
                .putLong(owner);
        write(fingerprint.caller(), out);
        write(fingerprint.arguments(), out);
        write(parent, out);
        write(fingerprint.verbatim(), out);
        return out.put(rest).array();
    }

    /** Reads a record, or throws {@code outcome_unknown}: what cannot be read is no reason to run again. */
    public static StoredRecord decode(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            if (in.get() != VERSION) {
                throw unreadable();
            }
            KeyState state = STATES.get(in.get());
            int flags = in.get();
            long owner = in.getLong();
            Digest caller = read(in, flags & CALLER);
            Digest arguments = read(in, flags & ARGUMENTS);
            Digest parent = read(in, flags & PARENT);
            Fingerprint fingerprint = new Fingerprint(caller, arguments, read(in, flags & VERBATIM));
            byte[] result = new byte[in.remaining()];
            in.get(result);
            return new StoredRecord(
                    state,
                    owner,
                    fingerprint,
                    parent,
                    new Result(KINDS.get((flags & ~VERBATIM) >> KIND_SHIFT), result));
        } catch (IndexOutOfBoundsException | BufferUnderflowException e) {
            throw unreadable();
        }
    }

    /** Whether what a key held is a running record. Its first bytes are enough. */
    public static boolean isRunning(byte[] found) {
        return found.length >= HEADER_BYTES && found[0] == VERSION && found[1] == 0;
    }

    /** Whether two encoded records are of one attempt. The first may be anything that a key held. */
    public static boolean haveOneOwner(byte[] found, byte[] own) {
        return found.length >= HEADER_BYTES
                && Arrays.equals(found, OWNER_AT, HEADER_BYTES, own, OWNER_AT, HEADER_BYTES);
    }

    /** The error for a key that holds something else than a record of this version. */
    public static RuntimeException unreadable() {
        return ErrorCode.OUTCOME_UNKNOWN.exception("The record under this key cannot be read by this version, so the"
                + " call may have run. Upgrade this instance, or check the effect and forget the key.");
    }

    private static int flag(@Nullable Digest digest, int flag) {
        return digest == null ? 0 : flag;
    }

    private static void write(@Nullable Digest digest, ByteBuffer out) {
        if (digest != null) {
            digest.writeTo(out);
        }
    }

    private static @Nullable Digest read(ByteBuffer in, int flag) {
        return flag == 0 ? null : Digest.readFrom(in);
    }

    /**
     * What must match when a key returns. A part that either side lacks matches anything.
     *
     * @param verbatim of the bytes that the arguments were made of. Where these are equal, the arguments need not be
     */
    public record Fingerprint(
            @Nullable Digest caller,
            @Nullable Digest arguments,
            @Nullable Digest verbatim) {

        public static final Fingerprint NONE = new Fingerprint(null, null);

        public Fingerprint(@Nullable Digest caller, @Nullable Digest arguments) {
            this(caller, arguments, null);
        }

        public boolean matches(Fingerprint other) {
            return matches(caller, other.caller)
                    && (matches(arguments, other.arguments) || (verbatim != null && verbatim.equals(other.verbatim)));
        }

        private static boolean matches(@Nullable Digest one, @Nullable Digest other) {
            return one == null || other == null || one.equals(other);
        }
    }

    /** What a finished call left for its duplicates. */
    @SuppressWarnings("ArrayRecordComponent") // Up to a megabyte, never changed, and so never copied.
    public record Result(Kind kind, byte[] bytes) {

        public static final Result NONE = new Result(Kind.NONE, new byte[0]);
        public static final Result NULL = new Result(Kind.NULL, new byte[0]);

        /** The order is part of the stored format. */
        public enum Kind {
            /** Nothing to replay. */
            NONE,
            /** The method returned null or nothing. */
            NULL,
            /** The method's value, as the result codec wrote it. */
            VALUE,
            /** A rendered HTTP response. */
            RESPONSE
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Result result && kind == result.kind && Arrays.equals(bytes, result.bytes);
        }

        @Override
        public int hashCode() {
            return 31 * kind.hashCode() + Arrays.hashCode(bytes);
        }
    }
}
