package dev.forge.idempotent.codec;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {

    /** UTF-8 makes a lone surrogate a question mark, and decoders make what they cannot read U+FFFD. */
    @ParameterizedTest
    @ValueSource(chars = {0, '?', 0x7F, 0x80, 0xE9, 0x4E2D, 0xD83D, 0xDE00, 0xFFFD})
    void textOfAnyLengthIsItsUnitsOneByOne(char unit) {
        for (int length = 0; length < 140; length++) {
            for (String text : new String[] {"a".repeat(length) + unit, unit + "a".repeat(length)}) {
                Output expected = new Output(1000).unsigned(text.length());
                text.chars().forEach(expected::unsigned);
                Output written = new Output(1000).text(text);
                assertThat(written.toArray()).isEqualTo(expected.toArray());

                Input in = written.tag(0xFF).reader();
                assertThat(in.text()).isEqualTo(text);
                assertThat(in.tag()).isEqualTo(0xFF);
            }
        }
    }
}
