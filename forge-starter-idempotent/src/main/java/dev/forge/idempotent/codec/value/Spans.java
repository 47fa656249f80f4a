package dev.forge.idempotent.codec.value;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Sorts items that lie one after another in a buffer. No item may be a prefix of another. They are compared as
 * unsigned bytes, four at a time: numbers sort several times faster than arrays, and keys such as {@code account-17} share a long start.
 */
final class Spans {

    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    /** From here on a radix sort is the faster one. */
    private static final int MANY = 200;

    /** Each item is between the bound at its index and the next. */
    private int[] bounds;

    private int count;

    Spans(int start, int expected) {
        bounds = new int[expected + 1];
        bounds[0] = start;
    }

    void add(int end) {
        if (++count == bounds.length) {
            bounds = Arrays.copyOf(bounds, 2 * count);
        }
        bounds[count] = end;
    }

    void sort(byte[] bytes) {
        if (count < 2) {
            return;
        }
        long[] order = new long[count];
        Arrays.setAll(order, index -> index);
        sort(bytes, order, 0, count, 0);
        int start = bounds[0];
        byte[] written = Arrays.copyOfRange(bytes, start, bounds[count]);
        int next = start;
        for (long entry : order) {
            int from = bounds[(int) entry];
            int length = bounds[(int) entry + 1] - from;
            System.arraycopy(written, from - start, bytes, next, length);
            next += length;
        }
    }

    /** Sorts items that are equal up to the depth. An entry is an item's next four bytes, and then its index. */
    private void sort(byte[] bytes, long[] order, int from, int to, int equalFor) {
        int depth = equalFor;
        do {
            int first = (int) order[from];
            if (depth >= bounds[first + 1] - bounds[first]) {
                return;
            }
            for (int i = from; i < to; i++) {
                int index = (int) order[i];
                order[i] = (long) (word(bytes, index, depth) ^ Integer.MIN_VALUE) << 32 | index;
            }
            sortByWord(order, from, to);
            depth += Integer.BYTES;
        } while (order[from] >> 32 == order[to - 1] >> 32);
        for (int start = from, end = from + 1; end <= to; end++) {
            if (end == to || order[end] >> 32 != order[start] >> 32) {
                if (end - start > 1) {
                    sort(bytes, order, start, end, depth);
                }
                start = end;
            }
        }
    }

    /** Many entries take one pass for each byte in which their words differ. */
    private static void sortByWord(long[] order, int from, int to) {
        if (to - from < MANY) {
            Arrays.sort(order, from, to);
            return;
        }
        long differing = 0;
        for (int i = from; i < to; i++) {
            differing |= order[i] ^ order[from];
        }
        for (int shift = Integer.SIZE; shift < Long.SIZE; shift += Byte.SIZE) {
            if ((byte) (differing >>> shift) != 0) {
                sortByByte(order, from, to, shift);
            }
        }
    }

    /** A counting sort, which keeps the order that the lower bytes have given. */
    private static void sortByByte(long[] order, int from, int to, int shift) {
        long[] entries = Arrays.copyOfRange(order, from, to);
        int[] next = new int[257];
        next[0] = from;
        for (long entry : entries) {
            next[byteOf(entry, shift) + 1]++;
        }
        for (int i = 1; i < next.length; i++) {
            next[i] += next[i - 1];
        }
        for (long entry : entries) {
            order[next[byteOf(entry, shift)]++] = entry;
        }
    }

    private static int byteOf(long entry, int shift) {
        return (int) ((entry ^ Long.MIN_VALUE) >>> shift) & 0xFF;
    }

    private int word(byte[] bytes, int index, int depth) {
        int at = bounds[index] + depth;
        int end = bounds[index + 1];
        if (end - at >= Integer.BYTES) {
            return (int) WORDS.get(bytes, at);
        }
        int word = 0;
        for (int left = Integer.BYTES; left > 0; at++, left--) {
            word = word << 8 | (at < end ? bytes[at] & 0xFF : 0);
        }
        return word;
    }
}
