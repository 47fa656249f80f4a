package dev.forge.idempotent.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ResponseTest {

    /** Instances of two releases read each other's responses, so this may never change. */
    private static final byte[] GOLDEN = HexFormat.of()
            .parseHex("01" + "00" + "00c9" + "00000002"
                    + "0005582d546167" + "000161" + "0005582d546167" + "0002c3a9"
                    + "00000002" + "00ff");

    private static final byte[] BODY = {0, -1};

    @Test
    void isWrittenAsInTheGoldenSampleAndWithoutCookies() throws IOException {
        Map<String, List<String>> headers = Map.of("X-Tag", List.of("a", "é"), "SET-COOKIE", List.of("session=1"));

        assertThat(new Response(201, headers, BODY, false).toBytes()).isEqualTo(GOLDEN);
    }

    @Test
    void goldenSampleIsRead() throws IOException {
        assertThat(Response.replayOf(GOLDEN))
                .usingRecursiveComparison()
                .isEqualTo(new Response(
                        201, Map.of("X-Tag", List.of("a", "é"), "Idempotent-Replayed", List.of("true")), BODY, false));
    }

    @Test
    void otherVersionsAndOtherLengthsAreRefused() {
        byte[] newer = GOLDEN.clone();
        newer[0] = 2;
        assertThatIOException().isThrownBy(() -> Response.replayOf(newer));
        IntStream.rangeClosed(0, GOLDEN.length + 1)
                .filter(length -> length != GOLDEN.length)
                .forEach(length ->
                        assertThatIOException().isThrownBy(() -> Response.replayOf(Arrays.copyOf(GOLDEN, length))));
    }
}
