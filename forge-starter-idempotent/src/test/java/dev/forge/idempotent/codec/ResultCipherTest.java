package dev.forge.idempotent.codec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.spi.Digest;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResultCipherTest {

    private static final String OLD = "A".repeat(43) + "=";
    private static final String NEW = "B".repeat(42) + "A=";
    private static final Digest KEY = new Digest(1, 2);
    private static final Digest VERBATIM = new Digest(3, 4);
    private static final Digest OTHER = new Digest(5, 6);
    private static final byte[] PLAIN = "card 4111".getBytes(ISO_8859_1);

    private static ResultCipher with(String... secrets) {
        return new ResultCipher(List.of(secrets));
    }

    private final byte[] sealed = with(OLD).seal(PLAIN, KEY, VERBATIM);

    @Test
    void resultIsHiddenAndNeverSealedAlikeTwice() {
        assertThat(new String(sealed, ISO_8859_1)).doesNotContain("4111");
        assertThat(with(OLD).seal(PLAIN, KEY, VERBATIM)).isNotEqualTo(sealed);
    }

    @Test
    void formatIsPinned() {
        byte[] stored = HexFormat.of()
                .parseHex("f57365616c6564010000000000000001000000000000000200000000000000030000000000000004"
                        + "000102030405060708090a0bf837e8ceabf11ab006aeb51448afe102ef320ba462f22c0dab");
        assertThat(with(OLD).open(stored, List.of(KEY)::contains)).isEqualTo(PLAIN);
    }

    @Test
    void resultOpensForEitherKeyOfItsCallAndForNoOther() {
        assertThat(with(OLD).open(sealed, List.of(KEY, OTHER)::contains)).isEqualTo(PLAIN);
        assertThat(with(OLD).open(sealed, List.of(OTHER, VERBATIM)::contains)).isEqualTo(PLAIN);
        assertThatThrownBy(() -> with(OLD).open(sealed, List.of(OTHER)::contains))
                .hasMessageContaining("another call");
        assertThatThrownBy(() -> with(OLD).open(sealed, List.of(OTHER, OTHER)::contains))
                .hasMessageContaining("another call");
        OTHER.writeTo(ByteBuffer.wrap(sealed).position(8));
        assertThatThrownBy(() -> with(OLD).open(sealed, List.of(OTHER)::contains))
                .hasMessageContaining("damaged");
    }

    @Test
    void noByteAfterTheMarkCanBeChanged() {
        for (int i = 8; i < sealed.length; i++) {
            byte[] changed = sealed.clone();
            changed[i] ^= 1;
            assertThatThrownBy(() -> with(OLD).open(changed, List.of(KEY)::contains))
                    .isInstanceOf(IllegalArgumentException.class);
        }
    }

    @Test
    void secretsRotateAndOlderResultsStillOpen() {
        assertThat(with(NEW, OLD).open(sealed, List.of(KEY)::contains)).isEqualTo(PLAIN);
        assertThat(with(NEW).open(with(NEW, OLD).seal(PLAIN, KEY, null), List.of(KEY)::contains))
                .isEqualTo(PLAIN);
        assertThat(with(NEW).open(with().seal(PLAIN, KEY, null), List.of(KEY)::contains))
                .isEqualTo(PLAIN);
        for (ResultCipher without : List.of(with(NEW), with())) {
            assertThatThrownBy(() -> without.open(sealed, List.of(KEY)::contains))
                    .hasMessageContaining("idempotent.encryption.keys");
        }
    }

    @Test
    void badSecretStopsTheStartAndIsNotRepeated() {
        for (String bad : List.of("hunter2!", "c2hvcnQ=")) {
            assertThatThrownBy(() -> with(OLD, bad))
                    .hasMessageContainingAll("keys[1]", "openssl rand")
                    .hasMessageNotContaining(bad)
                    .hasNoCause();
        }
    }
}
