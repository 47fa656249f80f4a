package dev.forge.idempotent.codec.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class DecimalsTest {

    @Test
    void shortCutsWriteWhatTheJdksOwnConversionsGive() {
        Random random = new Random(1);
        LongStream.concat(
                        LongStream.of(
                                0, -1, 127, 128, -128, -129, 999_999_999_999_999_999L, Long.MIN_VALUE, Long.MAX_VALUE),
                        random.longs(5_000).map(number -> number >> random.nextInt(64)))
                .forEach(number -> {
                    assertThat(new Output(100).digits(number).toArray())
                            .isEqualTo(
                                    new Output(100).text(Long.toString(number)).toArray());
                    for (int scale : new int[] {0, 2, -3, Integer.MIN_VALUE, Integer.MAX_VALUE}) {
                        BigDecimal decimal = BigDecimal.valueOf(number, scale);
                        Output written = new Output(100);
                        Decimals.write(written, decimal);
                        assertThat(written.toArray())
                                .isEqualTo(new Output(100)
                                        .blob(decimal.unscaledValue().toByteArray())
                                        .signed(scale)
                                        .toArray());
                    }
                });
    }
}
