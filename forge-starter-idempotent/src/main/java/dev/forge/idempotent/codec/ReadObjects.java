package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Input;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The objects and collections of a result, by the numbers that {@link WrittenObjects} gave them. */
final class ReadObjects {

    private static final int NO_CYCLE = Integer.MAX_VALUE;
    private static final float MAX_HASHED = 1 << 26;

    private @Nullable Object[] objects = new Object[8];

    /** How many values each ended object holds, counting a shared one each time. Negative until it has ended. */
    private double[] weights = new double[8];

    private double weight;
    private int count;

    /** The outermost object that has been referred to and has not ended. */
    private int cycleStart = NO_CYCLE;

    private @Nullable List<Runnable> afterCycle;

    void countValue() {
        weight++;
    }

    /** Returns the next number. The instance is null for a record, which is made after its fields. */
    int begin(@Nullable Object instance) {
        if (count == objects.length) {
            objects = Arrays.copyOf(objects, 2 * count);
            weights = Arrays.copyOf(weights, 2 * count);
        }
        objects[count] = instance;
        weights[count] = -weight;
        return count++;
    }

    void end(int number) {
        weights[number] += weight;
        if (number == cycleStart) {
            cycleStart = NO_CYCLE;
            if (afterCycle != null) {
                afterCycle.forEach(Runnable::run);
                afterCycle = null;
            }
        }
    }

    /** No writer refers to a collection that has ended, so bytes that do are damaged. */
    void forget(int number) {
        objects[number] = null;
    }

    @Nullable
    Object get(int number) {
        return objects[number];
    }

    /** Gives a record that has not ended the instance that was made on a cycle inside it, unless it has one. */
    Object complete(long number, Object instance) {
        if (number < 0 || number >= count || weights[(int) number] >= 0) {
            throw Input.damaged();
        }
        if (objects[(int) number] == null) {
            objects[(int) number] = instance;
        }
        return referredTo(number);
    }

    Object referredTo(long number) {
        Object instance = number < 0 || number >= count ? null : objects[(int) number];
        if (instance == null) {
            throw Input.damaged();
        }
        if (weights[(int) number] < 0) {
            cycleStart = Math.min(cycleStart, (int) number);
        } else {
            weight += weights[(int) number];
        }
        return instance;
    }

    /** Whether an object that has been handed out still lacks its fields, which its {@code hashCode} may read. */
    boolean inCycle() {
        return cycleStart != NO_CYCLE;
    }

    void afterCycle(Runnable step) {
        afterCycle = afterCycle != null ? afterCycle : new ArrayList<>();
        afterCycle.add(step);
    }

    /**
     * Refuses a result whose {@code hashCode} would take exponential time, such as a chain of a hundred objects that each
     * refer twice to the next.
     */
    void beforeHashing() {
        if (weight > MAX_HASHED) {
            throw new CodecException("it shares too many objects among the members of a set or a map");
        }
    }
}
