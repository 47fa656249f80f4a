package dev.forge.idempotent.codec.value;

import java.math.BigDecimal;

/** Reads a decimal of everyday size without the {@code BigInteger} that {@code unscaledValue} makes. */
public final class Decimals {

    private static final int DIGITS_OF_A_LONG = 18;

    private Decimals() {}

    public static boolean fitsALong(BigDecimal value) {
        return value.precision() <= DIGITS_OF_A_LONG;
    }

    public static long unscaled(BigDecimal value) {
        return value.scaleByPowerOfTen(value.scale()).longValue();
    }

    /** The unscaled value as {@code BigInteger.toByteArray} has it, and the scale. */
    static void write(Output out, BigDecimal value) {
        if (fitsALong(value)) {
            long unscaled = unscaled(value);
            int width = (Long.SIZE - Long.numberOfLeadingZeros(unscaled ^ (unscaled >> 63))) / Byte.SIZE + 1;
            out.unsigned(width).fixed(unscaled, width);
        } else {
            out.blob(value.unscaledValue().toByteArray());
        }
        out.signed(value.scale());
    }
}
