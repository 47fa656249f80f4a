package dev.forge.idempotent.codec.value;

import dev.forge.idempotent.spi.Digest;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Currency;
import java.util.Date;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A type whose values hold no other values, written in the same way in hashes and results. Tags and
 * encodings are part of both formats: add to them, never change them.
 *
 * @param parsed whether it is read back from text, which does not work for every value
 */
public record Scalar<T>(
        int tag, Class<T> type, BiConsumer<Output, T> writer, Function<Input, T> reader, boolean parsed) {

    private static final int TEXT = 16;
    private static final @Nullable Scalar<?>[] BY_TAG = new Scalar<?>[256];

    static {
        binary(TEXT, String.class, Output::text, Input::text);
        binary(17, byte[].class, Output::blob, Input::blob);
        whole(18, Boolean.class, v -> v ? 1 : 0, n -> n != 0);
        whole(19, Byte.class, v -> v, n -> (byte) n);
        whole(20, Short.class, v -> v, n -> (short) n);
        whole(21, Character.class, v -> v, n -> (char) n);
        whole(22, Integer.class, v -> v, Math::toIntExact);
        whole(23, Long.class, v -> v, n -> n);
        whole(24, Float.class, Float::floatToIntBits, n -> Float.intBitsToFloat((int) n));
        binary(25, Double.class, Scalar::writeDouble, Scalar::readDouble);
        binary(26, BigInteger.class, (o, v) -> o.blob(v.toByteArray()), in -> new BigInteger(in.blob()));
        binary(27, BigDecimal.class, Decimals::write, in -> new BigDecimal(new BigInteger(in.blob()), in.signedInt()));
        binary(
                28,
                UUID.class,
                (o, v) -> o.fixed(v.getMostSignificantBits(), 8).fixed(v.getLeastSignificantBits(), 8),
                in -> new UUID(in.fixed(8), in.fixed(8)));
        binary(
                29,
                Digest.class,
                (o, v) -> o.fixed(v.high(), 8).fixed(v.low(), 8),
                in -> new Digest(in.fixed(8), in.fixed(8)));
        binary(30, ByteBuffer.class, Scalar::writeBuffer, Scalar::readBuffer);
        binary(31, BitSet.class, (o, v) -> o.blob(v.toByteArray()), in -> BitSet.valueOf(in.blob()));
        whole(32, AtomicBoolean.class, v -> v.get() ? 1 : 0, n -> new AtomicBoolean(n != 0));
        whole(33, AtomicInteger.class, AtomicInteger::get, n -> new AtomicInteger((int) n));
        whole(34, AtomicLong.class, AtomicLong::get, AtomicLong::new);
        binary(
                35,
                OptionalInt.class,
                (o, v) -> v.ifPresentOrElse(n -> o.tag(1).signed(n), () -> o.tag(0)),
                in -> in.tag() == 0 ? OptionalInt.empty() : OptionalInt.of(in.signedInt()));
        binary(
                36,
                OptionalLong.class,
                (o, v) -> v.ifPresentOrElse(n -> o.tag(1).signed(n), () -> o.tag(0)),
                in -> in.tag() == 0 ? OptionalLong.empty() : OptionalLong.of(in.signed()));
        binary(
                37,
                OptionalDouble.class,
                (o, v) -> v.ifPresentOrElse(n -> writeDouble(o.tag(1), n), () -> o.tag(0)),
                in -> in.tag() == 0 ? OptionalDouble.empty() : OptionalDouble.of(readDouble(in)));

        binary(48, Instant.class, Scalar::writeInstant, Scalar::readInstant);
        binary(
                49,
                Duration.class,
                (o, v) -> o.signed(v.toSeconds()).signed(v.toNanosPart()),
                in -> Duration.ofSeconds(in.signed(), in.signed()));
        whole(50, LocalDate.class, LocalDate::toEpochDay, LocalDate::ofEpochDay);
        whole(51, LocalTime.class, LocalTime::toNanoOfDay, LocalTime::ofNanoOfDay);
        binary(52, LocalDateTime.class, Scalar::writeLocal, Scalar::readLocal);
        binary(53, OffsetDateTime.class, Scalar::writeOffset, Scalar::readOffset);
        binary(
                54,
                ZonedDateTime.class,
                (o, v) -> writeOffset(o, v.toOffsetDateTime()).text(v.getZone().getId()),
                in -> ZonedDateTime.ofStrict(readLocal(in), readZoneOffset(in), ZoneId.of(in.text())));
        whole(55, Year.class, Year::getValue, n -> Year.of((int) n));
        text(56, YearMonth.class, YearMonth::toString, YearMonth::parse);
        text(57, MonthDay.class, MonthDay::toString, MonthDay::parse);
        text(58, OffsetTime.class, OffsetTime::toString, OffsetTime::parse);
        text(59, Period.class, Period::toString, Period::parse);
        text(60, ZoneId.class, ZoneId::getId, ZoneId::of);
        whole(61, Date.class, Date::getTime, Date::new);
        whole(62, java.sql.Date.class, Date::getTime, java.sql.Date::new);
        whole(63, Time.class, Date::getTime, Time::new);
        binary(64, Timestamp.class, (o, v) -> writeInstant(o, v.toInstant()), in -> Timestamp.from(readInstant(in)));

        text(80, URI.class, URI::toString, URI::create);
        text(81, Currency.class, Currency::getCurrencyCode, Currency::getInstance);
        text(82, Charset.class, Charset::name, Charset::forName);
        // A language tag alone drops whatever is ill-formed in a locale.
        text(
                83,
                Locale.class,
                v -> v.toLanguageTag() + ' ' + v,
                text -> Locale.forLanguageTag(text.substring(0, text.indexOf(' '))));
    }

    /** Finds a class's scalar. A subclass may hold more, unless it is the JDK's own implementation. */
    public static @Nullable Scalar<?> of(Class<?> type) {
        for (Scalar<?> scalar : BY_TAG) {
            if (scalar != null && (scalar.type == type || scalar.isImplementedBy(type))) {
                return scalar;
            }
        }
        return null;
    }

    public static boolean isNamed(String className) {
        return Arrays.stream(BY_TAG)
                .anyMatch(scalar -> scalar != null && scalar.type.getName().equals(className));
    }

    public static @Nullable Scalar<?> withTag(int tag) {
        return BY_TAG[tag];
    }

    public void write(Output out, Object value) {
        writer.accept(out.tag(tag), type.cast(value));
    }

    /** As the scalar of {@code String} does, without its indirection. */
    public static void writeText(Output out, String text) {
        out.tag(TEXT).text(text);
    }

    private boolean isImplementedBy(Class<?> other) {
        return (type == ZoneId.class || type == Charset.class || type == ByteBuffer.class)
                && type.isAssignableFrom(other);
    }

    private static <T> void binary(int tag, Class<T> type, BiConsumer<Output, T> writer, Function<Input, T> reader) {
        BY_TAG[tag] = new Scalar<>(tag, type, writer, reader, false);
    }

    private static <T> void whole(int tag, Class<T> type, ToLongFunction<T> toLong, LongFunction<T> fromLong) {
        binary(tag, type, (o, v) -> o.signed(toLong.applyAsLong(v)), in -> fromLong.apply(in.signed()));
    }

    private static <T> void text(int tag, Class<T> type, Function<T, String> format, Function<String, T> parse) {
        BY_TAG[tag] = new Scalar<>(tag, type, (o, v) -> o.text(format.apply(v)), in -> parse.apply(in.text()), true);
    }

    private static void writeDouble(Output out, double value) {
        out.fixed(Double.doubleToLongBits(value), 8);
    }

    private static double readDouble(Input in) {
        return Double.longBitsToDouble(in.fixed(8));
    }

    private static void writeBuffer(Output out, ByteBuffer buffer) {
        byte[] remaining = new byte[buffer.remaining()];
        buffer.get(buffer.position(), remaining);
        out.blob(remaining).tag(buffer.order().equals(ByteOrder.BIG_ENDIAN) ? 0 : 1);
    }

    private static ByteBuffer readBuffer(Input in) {
        return ByteBuffer.wrap(in.blob()).order(in.tag() == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    }

    private static void writeInstant(Output out, Instant instant) {
        out.signed(instant.getEpochSecond()).signed(instant.getNano());
    }

    private static Instant readInstant(Input in) {
        return Instant.ofEpochSecond(in.signed(), in.signed());
    }

    private static Output writeLocal(Output out, LocalDateTime time) {
        return out.signed(time.toLocalDate().toEpochDay())
                .signed(time.toLocalTime().toNanoOfDay());
    }

    private static LocalDateTime readLocal(Input in) {
        return LocalDate.ofEpochDay(in.signed()).atTime(LocalTime.ofNanoOfDay(in.signed()));
    }

    private static Output writeOffset(Output out, OffsetDateTime time) {
        return writeLocal(out, time.toLocalDateTime()).signed(time.getOffset().getTotalSeconds());
    }

    private static OffsetDateTime readOffset(Input in) {
        return readLocal(in).atOffset(readZoneOffset(in));
    }

    private static ZoneOffset readZoneOffset(Input in) {
        return ZoneOffset.ofTotalSeconds(in.signedInt());
    }
}
