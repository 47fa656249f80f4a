package dev.forge.idempotent.spi;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;

/** The first 128 bits of a SHA-256 hash. */
public record Digest(long high, long low) {

    private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();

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
        return new String(asciiAfter(new byte[0]), StandardCharsets.US_ASCII);
    }

    /** Returns the prefix, followed by the characters of {@link #toString}. */
    public byte[] asciiAfter(byte[] prefix) {
        ByteBuffer buffer = ByteBuffer.allocate(16);
        writeTo(buffer);
        byte[] text = BASE64.encode(buffer.array());
        return ByteBuffer.allocate(prefix.length + text.length)
                .put(prefix)
                .put(text)
                .array();
    }

    public static Digest finish(MessageDigest sha256) {
        return readFrom(ByteBuffer.wrap(sha256.digest()));
    }

    public static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform has SHA-256", e);
        }
    }
}
