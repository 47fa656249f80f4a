package dev.forge.idempotent.codec;

import dev.forge.idempotent.spi.Digest;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Predicate;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Seals stored results with AES-256-GCM.
 *
 * <pre>
 * mark (8) | key (16) | verbatim key, or the key again (16) | nonce (12) | ciphertext | tag (16)
 * </pre>
 *
 * The AES key is the HMAC-SHA256 of the first 40 bytes. So a result opens only for a call with one of the two keys, and
 * not after someone has copied it into another caller's record. And no AES key is used for long: under one alone, random
 * nonces are safe for 2^32 results, which a busy application stores within days.
 */
public final class ResultCipher {

    private static final String HMAC = "HmacSHA256";
    private static final byte[] MARK = {(byte) 0xF5, 's', 'e', 'a', 'l', 'e', 'd', 1};
    private static final int SECRET_BYTES = 32;
    private static final int HEADER_BYTES = MARK.length + 32;
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BYTES = 16;
    private static final int TEXT_AT = HEADER_BYTES + NONCE_BYTES;

    private final List<SecretKey> secrets = new ArrayList<>();
    private final SecureRandom random = new SecureRandom();

    /** The first secret seals, and all open. With none, results are stored as they are. */
    public ResultCipher(List<String> base64Secrets) {
        for (String text : base64Secrets) {
            byte[] secret = bytesOf(text);
            if (secret.length != SECRET_BYTES) {
                throw new IllegalStateException("The property idempotent.encryption.keys[" + secrets.size()
                        + "] is not 32 bytes in Base64. Make one with: openssl rand -base64 32");
            }
            secrets.add(new SecretKeySpec(secret, HMAC));
        }
    }

    public boolean seals() {
        return !secrets.isEmpty();
    }

    private static byte[] bytesOf(String base64) {
        try {
            return Base64.getDecoder().decode(base64.strip());
        } catch (IllegalArgumentException quotesTheSecret) {
            return new byte[0];
        }
    }

    /** {@code verbatim} is the second key by which a duplicate can find the result, if it has one. */
    public byte[] seal(byte[] plain, Digest key, @Nullable Digest verbatim) {
        if (!seals()) {
            return plain;
        }
        byte[] nonce = new byte[NONCE_BYTES];
        random.nextBytes(nonce);
        ByteBuffer out = ByteBuffer.allocate(TEXT_AT + plain.length + TAG_BYTES).put(MARK);
        key.writeTo(out);
        (verbatim == null ? key : verbatim).writeTo(out);
        byte[] sealed = out.put(nonce).array();
        try {
            cipher(Cipher.ENCRYPT_MODE, secrets.get(0), sealed).doFinal(plain, 0, plain.length, sealed, TEXT_AT);
            return sealed;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("it cannot be encrypted", e);
        }
    }

    /** What was stored before encryption was switched on is returned as it is. */
    public byte[] open(byte[] stored, Predicate<Digest> isOfCall) {
        if (stored.length < TEXT_AT + TAG_BYTES || !Arrays.equals(stored, 0, MARK.length, MARK, 0, MARK.length)) {
            return stored;
        }
        ByteBuffer header = ByteBuffer.wrap(stored).position(MARK.length);
        Digest key = Digest.readFrom(header);
        Digest verbatim = Digest.readFrom(header);
        if (!isOfCall.test(key) && !isOfCall.test(verbatim)) {
            throw new IllegalArgumentException("it was encrypted for another call");
        }
        for (SecretKey secret : secrets) {
            try {
                return cipher(Cipher.DECRYPT_MODE, secret, stored).doFinal(stored, TEXT_AT, stored.length - TEXT_AT);
            } catch (AEADBadTagException ofAnotherSecret) {
                // The next one may be the one that sealed it.
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException("it cannot be decrypted", e);
            }
        }
        throw new IllegalArgumentException(
                "it is damaged, or encrypted with a key that is not in idempotent.encryption.keys");
    }

    private static Cipher cipher(int mode, SecretKey secret, byte[] sealed) throws GeneralSecurityException {
        Mac mac = Mac.getInstance(HMAC);
        mac.init(secret);
        mac.update(sealed, 0, HEADER_BYTES);
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(
                mode,
                new SecretKeySpec(mac.doFinal(), "AES"),
                new GCMParameterSpec(8 * TAG_BYTES, sealed, HEADER_BYTES, NONCE_BYTES));
        return cipher;
    }
}
