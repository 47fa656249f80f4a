package dev.forge.idempotent.key;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.ErrorCode;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyPartsTest {

    @Test
    void numberAndItsTextAreOneKey() {
        assertThat(Stream.of(42, 42L, "42", new BigDecimal("42.00"), Optional.of(42), List.of(42), new Object[] {42}))
                .map(key -> KeyParts.of(key, "pay"))
                .containsOnly(List.of("42"));
    }

    @Test
    void otherPartsAreTextOrThemselves() {
        UUID id = UUID.randomUUID();
        LocalDate day = LocalDate.of(2027, 1, 1);
        BigDecimal vast = new BigDecimal("1e999999999");
        assertThat(KeyParts.of(List.of(id, DayOfWeek.MONDAY, true, 'x', day, vast), "pay"))
                .containsExactly(id.toString(), "MONDAY", "true", "x", day, vast);
    }

    @Test
    void emptyKeyOrPartIsMissing() {
        Stream.of(
                        null,
                        " ",
                        Optional.empty(),
                        Optional.of(Optional.of("")),
                        OptionalLong.empty(),
                        OptionalInt.empty(),
                        List.of("a", OptionalDouble.empty()),
                        List.of(),
                        Map.of(),
                        new byte[0],
                        new Object[0],
                        Arrays.asList("a", null))
                .forEach(key -> Refused.with(ErrorCode.KEY_MISSING, () -> KeyParts.of(key, "pay")));
    }
}
