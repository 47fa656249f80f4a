package dev.forge.idempotent.codec.value;

import java.nio.charset.StandardCharsets;

/** Reads what {@link Output} wrote, and allocates no more than the remaining bytes can fill. */
public final class Input {

    /** What the JDK's ASCII decoder gives for a byte that is not ASCII. */
    private static final char NOT_ASCII = '\uFFFD';

    private final byte[] bytes;
    private final int end;
    private int position;

    public Input(byte[] bytes, int end) {
        this.bytes = bytes;
        this.end = end;
    }

    public boolean exhausted() {
        return position == end;
    }

    /** Consumes the next byte if it is this tag. */
    public boolean skip(int tag) {
        boolean found = tag() == tag;
        position -= found ? 0 : 1;
        return found;
    }

    public int tag() {
        if (exhausted()) {
            throw damaged();
        }
        return bytes[position++] & 0xFF;
    }

    public long fixed(int width) {
        long value = 0;
        for (int i = 0; i < width; i++) {
            value = (value << 8) | tag();
        }
        return value;
    }

    public long unsigned() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int next = tag();
            value |= (next & 0x7FL) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw damaged();
    }

    public long signed() {
        long value = unsigned();
        return (value >>> 1) ^ -(value & 1);
    }

    int signedInt() {
        return Math.toIntExact(signed());
    }

    public String text() {
        int length = length();
        String ascii = new String(bytes, position, length, StandardCharsets.US_ASCII);
        if (ascii.indexOf(NOT_ASCII) < 0) {
            position += length;
            return ascii;
        }
        char[] text = new char[length];
        for (int i = 0; i < text.length; i++) {
            text[i] = (char) unsigned();
        }
        return new String(text);
    }

    byte[] blob() {
        byte[] blob = new byte[length()];
        System.arraycopy(bytes, position, blob, 0, blob.length);
        position += blob.length;
        return blob;
    }

    private int length() {
        long length = unsigned();
        if (length < 0 || length > end - position) {
            throw damaged();
        }
        return (int) length;
    }

    public static CodecException damaged() {
        return new CodecException("the stored bytes are damaged, or in another format");
    }
}
