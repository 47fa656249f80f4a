package dev.forge.idempotent.codec.value;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Sorts items that lie one after another in a buffer, as unsigned bytes. No item may be a prefix of another. They are
 * compared four bytes at a time: numbers sort several times faster than arrays, and keys such as {@code account-17} share
 * a long start. One instance serves all the collections of a value, since most are small and an allocation would be
 * their main cost.
 */
final class Spans {

    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    /** From here on a radix sort is the faster one. */
    private static final int MANY = 100;

    /** A stack, with the inner collections on top. Each item is between the bound at its index and the next. */
    private int[] bounds = new int[16];

    private int top;
    private long[] order = new long[8];
    private byte[] unsorted = {};

    /** Adds the start of a collection or the end of an item, and returns its index. */
    int add(int bound) {
        if (top == bounds.length) {
            bounds = Arrays.copyOf(bounds, 2 * top);
        }
        bounds[top] = bound;
        return top++;
    }

    /** Sorts the items of the collection that starts at this index, and forgets them. */
    void sort(byte[] bytes, int first) {
        int count = top - first - 1;
        top = first;
        if (count < 2) {
            return;
        }
        order = order.length >= count ? order : new long[count];
        for (int i = 0; i < count; i++) {
            order[i] = (long) first + i;
        }
        sort(bytes, 0, count, 0);
        int start = bounds[first];
        int size = bounds[first + count] - start;
        unsorted = unsorted.length >= size ? unsorted : new byte[size];
        System.arraycopy(bytes, start, unsorted, 0, size);
        for (int i = 0, next = start; i < count; i++) {
            int from = bounds[(int) order[i]];
            int length = bounds[(int) order[i] + 1] - from;
            System.arraycopy(unsorted, from - start, bytes, next, length);
            next += length;
        }
    }

    /** Sorts items that are equal up to a depth. An entry is an item's next four bytes, and then its index. */
    private void sort(byte[] bytes, int from, int to, int equalFor) {
        int depth = equalFor;
        long differing = 0;
        for (; differing == 0; depth += Integer.BYTES) {
            int first = (int) order[from];
            if (depth >= bounds[first + 1] - bounds[first]) {
                return;
            }
            for (int i = from; i < to; i++) {
                int index = (int) order[i];
                order[i] = (long) (word(bytes, index, depth) ^ Integer.MIN_VALUE) << 32 | index;
                differing |= (order[i] ^ order[from]) >>> 32;
            }
        }
        if (to - from < MANY) {
            Arrays.sort(order, from, to);
        } else {
            for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
                if ((byte) (differing >>> shift) != 0) {
                    sortByByte(from, to, Integer.SIZE + shift);
                }
            }
        }
        for (int start = from, end = from + 1; end <= to; end++) {
            if (end == to || order[end] >> 32 != order[start] >> 32) {
                if (end - start > 1) {
                    sort(bytes, start, end, depth);
                }
                start = end;
            }
        }
    }

    /** A counting sort, which keeps the order that the lower bytes have given. */
    private void sortByByte(int from, int to, int shift) {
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
