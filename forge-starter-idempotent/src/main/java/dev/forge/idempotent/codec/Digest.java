package dev.forge.idempotent.codec;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;

/** The first 128 bits of a SHA-256 hash. */
public record Digest(long high, long low) {

    /** Reads the 16 bytes that {@link #writeTo} wrote. */
    public static Digest readFrom(ByteBuffer buffer) {
        return new Digest(buffer.getLong(), buffer.getLong());
    }

    /** Writes 16 bytes. */
    public void writeTo(ByteBuffer buffer) {
        buffer.putLong(high).putLong(low);
    }

    /** Returns 22 characters of base64url. */
    @Override
    public String toString() {
        ByteBuffer buffer = ByteBuffer.allocate(16);
        writeTo(buffer);
        return Base64.getUrlEncoder().withoutPadding().encodeToString(buffer.array());
    }

    static Digest finish(MessageDigest sha256) {
        return readFrom(ByteBuffer.wrap(sha256.digest()));
    }

    static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform has SHA-256", e);
        }
    }
}
