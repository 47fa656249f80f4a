package dev.forge.idempotent.codec.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {

    /** UTF-8 makes a lone surrogate a question mark, and decoders make what they cannot read U+FFFD. */
    @ParameterizedTest
    @ValueSource(chars = {0, '?', 0x7F, 0x80, 0xE9, 0x3FFF, 0x4000, 0x4E2D, 0xD83D, 0xDE00, 0xFFFD})
    void textOfAnyLengthIsItsUnitsOneByOne(char unit) {
        for (int length : IntStream.concat(IntStream.range(0, 140), IntStream.of(2046, 2047, 2048, 4095, 5000))
                .toArray()) {
            for (String text : new String[] {
                "a".repeat(length) + unit, unit + "a".repeat(length), "a".repeat(length) + unit + "b".repeat(length)
            }) {
                Output expected = new Output(20_000).unsigned(text.length());
                text.chars().forEach(expected::unsigned);
                Output written = new Output(20_000).text(text);
                assertThat(written.toArray()).isEqualTo(expected.toArray());

                assertThat(new Output(expected.size()).text(text).toArray()).isEqualTo(expected.toArray());

                Input in = written.tag(0xFF).reader();
                assertThat(in.text()).isEqualTo(text);
                assertThat(in.tag()).isEqualTo(0xFF);
            }
        }
    }

    @Test
    void longTextThatJustFitsIsTaken() {
        assertThat(new Output(1002).text("a".repeat(1000)).size()).isEqualTo(1002);
        assertThatThrownBy(() -> new Output(1001).text("a".repeat(1000))).hasMessageContaining("1001 bytes");
    }
}
