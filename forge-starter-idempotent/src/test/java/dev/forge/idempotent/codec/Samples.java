package dev.forge.idempotent.codec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.spi.Digest;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.MonthDay;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Currency;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import org.springframework.core.ParameterizedTypeReference;

/** Values and checks that the tests of hashes and results share. */
final class Samples {

    static final BinaryResultCodec CODEC =
            new BinaryResultCodec(1 << 20, List.of(Samples.class.getPackageName()), Samples.class.getClassLoader());
    static final Hasher HASHER = new Hasher(List.of());

    enum State {
        NEW,
        PAID {
            @Override
            public String toString() {
                return "NEW";
            }
        }
    }

    record Order(String no, BigDecimal amount, State state, Instant at, List<String> tags) {}

    record R<T>(int code, T data) {}

    static final class Node {
        String name;
        List<Node> links = new ArrayList<>();

        Node(String name, Node... links) {
            this.name = name;
            this.links.addAll(List.of(links));
        }
    }

    static final class Page<T> extends ArrayList<T> {
        private static final long serialVersionUID = 1L;
        long total;

        static <T> Page<T> of(long total, T item) {
            Page<T> page = new Page<>();
            page.total = total;
            page.add(item);
            return page;
        }
    }

    private Samples() {}

    static Order order(String no) {
        Instant at = Instant.parse("2026-03-01T10:15:30.123456789Z");
        return new Order(no, new BigDecimal("19.90"), State.PAID, at, List.of("gift", "快递"));
    }

    /** Values that all differ, with at least one of each leaf type that has an {@code equals}. */
    @SuppressWarnings("JavaUtilDate")
    static List<Object> leaves() {
        LocalDateTime twice = LocalDateTime.parse("2026-10-25T02:30:00.000000001");
        ZonedDateTime zoned = twice.atZone(ZoneId.of("Europe/Paris"));
        return List.of(
                "",
                "1",
                "?",
                "\uD800",
                "\uD801",
                "\uD83D\uDE00",
                "é\0",
                true,
                false,
                (byte) 1,
                (short) 1,
                '1',
                1,
                1L,
                Long.MIN_VALUE,
                1f,
                1d,
                0d,
                -0d,
                Double.NaN,
                BigInteger.ONE,
                BigDecimal.ONE,
                BigDecimal.TEN,
                new BigDecimal("-0.10"),
                new BigDecimal("1E+999999999"),
                new UUID(1, -2),
                new Digest(1, -2),
                ByteBuffer.wrap(new byte[] {1}),
                BitSet.valueOf(new byte[] {1}),
                OptionalInt.of(1),
                OptionalInt.empty(),
                OptionalLong.of(1),
                OptionalLong.empty(),
                OptionalDouble.of(1),
                OptionalDouble.empty(),
                Instant.MIN,
                Instant.ofEpochMilli(1),
                Duration.ofNanos(-1),
                twice,
                twice.toLocalDate(),
                twice.toLocalTime(),
                zoned,
                zoned.withLaterOffsetAtOverlap(),
                zoned.toOffsetDateTime(),
                zoned.toOffsetDateTime().toOffsetTime(),
                Year.of(1),
                YearMonth.of(2026, 1),
                MonthDay.of(2, 29),
                Period.of(1, -2, 3),
                zoned.getZone(),
                ZoneOffset.UTC,
                new Date(1),
                new java.sql.Date(1),
                new java.sql.Time(1),
                new Timestamp(1),
                Timestamp.from(Instant.ofEpochSecond(0, 1_000_001)),
                URI.create("a:b"),
                Currency.getInstance("EUR"),
                StandardCharsets.UTF_8,
                Locale.CHINA,
                Locale.ROOT);
    }

    static Object nested(int levels) {
        Object value = "core";
        for (int i = 0; i < levels; i++) {
            value = Map.of("in", value);
        }
        return value;
    }

    static Digest hash(Object... parts) {
        return HASHER.digest(parts);
    }

    static void assertAllDiffer(Object... values) {
        assertThat(Arrays.stream(values).map(value -> hash(value))).doesNotHaveDuplicates();
    }

    static void assertAllSame(Object... values) {
        assertThat(Arrays.stream(values).map(value -> hash(value))).containsOnly(hash(values[0]));
    }

    @SuppressWarnings("unchecked")
    static <T> T replay(T value, Type type) {
        return (T) CODEC.decode(CODEC.encode(value, type), type);
    }

    static <T> T replay(T value, ParameterizedTypeReference<T> type) {
        return replay(value, type.getType());
    }
}
