package dev.forge.idempotent.codec.value;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A growing buffer. Every item is self-delimiting, so different sequences of items give different bytes. */
public final class Output {

    /** From this length on, the JDK's vector code finds and copies plain ASCII sooner than a loop. */
    private static final int LONG_TEXT = 64;

    private static final int CHARS_AT_A_TIME = 2048;

    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    private final int limit;
    private byte[] bytes;
    private int size;
    private @Nullable Spans spans;

    public Output(int limit) {
        this.limit = limit;
        this.bytes = new byte[Math.min(limit, 256)];
    }

    public int size() {
        return size;
    }

    /** Shares the bytes from {@code start} on, until the next write. */
    public ByteBuffer from(int start) {
        return ByteBuffer.wrap(bytes, start, size - start);
    }

    /** Reads what has been written, until the next write. */
    public Input reader() {
        return new Input(bytes, size);
    }

    /** Nothing may be written after this, since it may return the buffer's own array. */
    public byte[] toArray() {
        return size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
    }

    public void truncate(int newSize) {
        size = newSize;
    }

    public Output tag(int tag) {
        reserve(1);
        bytes[size++] = (byte) tag;
        return this;
    }

    public Output fixed(long value, int width) {
        reserve(width);
        for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
            bytes[size++] = (byte) (value >>> shift);
        }
        return this;
    }

    public Output unsigned(long value) {
        long rest = value;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            tag((int) rest | 0x80);
        }
        return tag((int) rest);
    }

    public Output signed(long value) {
        return unsigned((value << 1) ^ (value >> 63));
    }

    /** Writes UTF-16 units, because UTF-8 would turn every lone surrogate into the same byte. */
    public Output text(String text) {
        int length = text.length();
        if (length >= LONG_TEXT) {
            return unsigned(length).longText(text);
        }
        reserve(1 + length);
        byte[] target = bytes;
        int start = size + 1;
        target[size] = (byte) length;
        int ascii = 0;
        for (char unit; ascii < length && (unit = text.charAt(ascii)) < 0x80; ascii++) {
            target[start + ascii] = (byte) unit;
        }
        size = start + ascii;
        if (ascii < length) {
            units(text.toCharArray(), ascii, length, length - ascii);
        }
        return this;
    }

    /** As {@link #text} of the number in decimal. */
    public Output digits(long number) {
        int length = number < 0 ? 2 : 1;
        for (long rest = number / 10; rest != 0; rest /= 10) {
            length++;
        }
        tag(length).reserve(length);
        bytes[size] = '-';
        size += length;
        int at = size;
        long rest = number;
        do {
            bytes[--at] = (byte) ('0' + Math.abs(rest % 10));
            rest /= 10;
        } while (rest != 0);
        return this;
    }

    private Output longText(String text) {
        int length = text.length();
        // With room to spare, or the next field would double a buffer that a large text has just filled.
        expect(length + length / 16L);
        CharsetEncoder ascii = StandardCharsets.US_ASCII.newEncoder();
        char[] chars = new char[Math.min(length, CHARS_AT_A_TIME)];
        for (int from = 0; from < length; from += chars.length) {
            int count = Math.min(chars.length, length - from);
            text.getChars(from, from + count, chars, 0);
            CharBuffer source = CharBuffer.wrap(chars, 0, count);
            ascii.encode(source, ByteBuffer.wrap(bytes, size, bytes.length - size), false);
            size += source.position();
            if (source.hasRemaining()) {
                units(chars, source.position(), count, length - from - source.position());
            }
        }
        return this;
    }

    /**
     * Writes each unit as {@link #unsigned} does, but without asking for room at each byte.
     *
     * @param left how many units the text has from the first of these on
     */
    private void units(char[] chars, int from, int to, int left) {
        if (3 * (to - from) >= bytes.length - size) {
            expect(3L * left + 1);
        }
        if (3 * (to - from) >= bytes.length - size) {
            for (int i = from; i < to; i++) {
                unsigned(chars[i]);
            }
            return;
        }
        byte[] target = bytes;
        int next = size;
        for (int i = from; i < to; i++) {
            int unit = chars[i];
            // One store for each unit, whose spare bytes the next overwrites.
            int groups = (unit & 0x7F) | (unit << 1 & 0x7F00) | (unit << 2 & 0x30000);
            if (unit >= 0x4000) {
                WORDS.set(target, next, groups | 0x8080);
                next += 3;
            } else {
                int more = (0x7F - unit) >>> 31;
                WORDS.set(target, next, groups | more << 7);
                next += 1 + more;
            }
        }
        size = next;
    }

    Output blob(byte[] blob) {
        return unsigned(blob.length).raw(blob);
    }

    public Output raw(byte[] raw) {
        reserve(raw.length);
        System.arraycopy(raw, 0, bytes, size, raw.length);
        size += raw.length;
        return this;
    }

    /**
     * Marks the start of items whose order is to be lost, and then the end of each.
     *
     * @return at their start, what to give to {@link #sortFrom} at their end
     */
    public int bound() {
        spans = spans != null ? spans : new Spans();
        return spans.add(size);
    }

    public Output sortFrom(int firstBound) {
        Objects.requireNonNull(spans).sort(bytes, firstBound);
        return this;
    }

    /** Makes room for bytes that may come, as far as the limit allows. */
    private void expect(long more) {
        reserve((int) Math.min(more, limit - size));
    }

    private void reserve(int more) {
        if (more > bytes.length - size) {
            grow(more);
        }
    }

    private void grow(int more) {
        if (more > limit - size) {
            throw new CodecException("it takes more than " + limit + " bytes")
                    .withRemedy("Raise idempotent.max-result-size, or return less");
        }
        // A large blob and the checksum after it fill the array exactly, which saves a copy.
        long wanted = Math.max(2L * bytes.length, (long) size + more + Integer.BYTES);
        bytes = Arrays.copyOf(bytes, (int) Math.min(limit, wanted));
    }
}
