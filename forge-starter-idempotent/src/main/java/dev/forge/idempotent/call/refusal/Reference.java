package dev.forge.idempotent.call.refusal;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * What a customer quotes to support. It carries what the refusing instance knew, so that records need not.
 *
 * <pre>
 * kind and error (1) | operation (4) | (expire (6) | key (16)+)? | check (2)
 * </pre>
 *
 * @param operation the {@link #idOf id} of the operation's name
 * @param error null if nothing was refused
 * @param kind null if no key could be made
 * @param expire how long such a call is remembered; zero if that is not known
 * @param keys those whose records stop the call, the deciding one first
 */
@SuppressWarnings("EnumOrdinal") // ReferenceTest pins the order of the constants.
public record Reference(
        int operation, @Nullable ErrorCode error, @Nullable KeyKind kind, Duration expire, List<Digest> keys) {

    private static final int HEAD_BYTES = 5;
    private static final int EXPIRE_BYTES = 6;
    private static final int KEY_BYTES = 16;

    public static int idOf(String operation) {
        byte[] name = operation.getBytes(StandardCharsets.UTF_8);
        return checksum(name, name.length);
    }

    /** Of a refusal that came before there was a key. */
    public static Reference keyless(String operation, ErrorCode error) {
        return new Reference(idOf(operation), error, null, Duration.ZERO, List.of());
    }

    /** Reads what {@link #toString} wrote. It is empty for a mistyped one, which must not pass for a key that is free. */
    public static Optional<Reference> parse(String text) {
        try {
            byte[] bytes = Base64.getUrlDecoder().decode(text);
            ByteBuffer in = ByteBuffer.wrap(bytes, 0, bytes.length - Character.BYTES);
            int head = in.get() & 0xFF;
            int operation = in.getInt();
            long millis =
                    in.hasRemaining() ? ((long) in.getChar() << Integer.SIZE) | Integer.toUnsignedLong(in.getInt()) : 0;
            List<Digest> keys = new ArrayList<>();
            while (in.hasRemaining()) {
                keys.add(Digest.readFrom(in));
            }
            Reference read = new Reference(
                    operation,
                    constant(ErrorCode.values(), head & 0xF),
                    constant(KeyKind.values(), head >> 4),
                    Duration.ofMillis(millis),
                    keys);
            return Optional.of(read).filter(same -> same.toString().equals(text));
        } catch (IllegalArgumentException | IndexOutOfBoundsException | BufferUnderflowException malformed) {
            return Optional.empty();
        }
    }

    /** In base64url. */
    @Override
    public String toString() {
        ByteBuffer out = ByteBuffer.allocate(
                HEAD_BYTES + (keys.isEmpty() ? 0 : EXPIRE_BYTES + KEY_BYTES * keys.size()) + Character.BYTES);
        out.put((byte) ((number(kind) << 4) | number(error))).putInt(operation);
        if (!keys.isEmpty()) {
            out.putChar((char) (expire.toMillis() >>> Integer.SIZE)).putInt((int) expire.toMillis());
            keys.forEach(key -> key.writeTo(out));
        }
        out.putChar((char) checksum(out.array(), out.position()));
        return Base64.getUrlEncoder().withoutPadding().encodeToString(out.array());
    }

    private static int number(@Nullable Enum<?> constant) {
        return constant == null ? 0 : constant.ordinal() + 1;
    }

    private static <T> @Nullable T constant(T[] all, int number) {
        return number == 0 ? null : all[number - 1];
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32 crc = new CRC32();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }
}
