package dev.forge.idempotent.key;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.ErrorCode;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.NotBlank;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClientKeyTest {

    @Property(seed = "7", tries = 300)
    void quotedKeyIsItsText(
            @ForAll @NotBlank @CharRange(from = ' ', to = '~') @StringLength(min = 1, max = 255) String key) {
        String quoted = '"' + key.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
        assertThat(ClientKey.parse(List.of(quoted))).isEqualTo(key);
    }

    @Test
    void bareKeyIsItsTextWithoutTheSpaceAround() {
        assertThat(ClientKey.parse(List.of(" a\"b\t"))).isEqualTo("a\"b");
        assertThat(ClientKey.parse(List.of())).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "  ", "\"\"", "\" \""})
    void blankKeyIsMissing(String sent) {
        Refused.with(ErrorCode.KEY_MISSING, () -> ClientKey.parse(List.of(sent)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"clé", "a\nb", "\"", "\"open", "\"a\", \"b\"", "\"a\\\""})
    void malformedKeyIsInvalidAndNotRepeated(String sent) {
        Refused.with(ErrorCode.KEY_INVALID, () -> ClientKey.parse(List.of(sent)))
                .hasMessageNotContaining(sent);
    }

    @Test
    void repeatedOrLongKeyIsInvalid() {
        Refused.with(ErrorCode.KEY_INVALID, () -> ClientKey.parse(List.of("a", "a")));
        Refused.with(ErrorCode.KEY_INVALID, () -> ClientKey.parse(List.of("a".repeat(256))));
    }

    @Test
    void clientIsToldOnlyWhatWasMeantForIt() {
        RuntimeException internal = new IllegalStateException("com.shop.Order.secret");
        internal.addSuppressed(new IllegalStateException("closing failed"));
        assertThat(ClientKey.explanationOf(internal)).isNull();
        assertThat(ClientKey.explanationOf(ClientKey.missing("Request-Key"))).contains("Request-Key");
    }

    @Test
    void lineWithNoCommaIsLeftAsItWasSent() {
        assertThat(ClientKey.distinct(List.of(" a b "))).containsExactly(" a b ");
    }

    @Test
    void keyIsFoundInAnyOfTheHeadersOnce() {
        Map<String, List<String>> headers = Map.of("a", List.of("k, k"), "b", List.of("k"), "c", List.of());
        assertThat(ClientKey.in(List.of("c", "b", "a"), headers::get)).containsExactly("k");
        assertThat(ClientKey.in(List.of("c"), headers::get)).isEmpty();
    }

    @Test
    void tokenMayBeRepeatedOrStandBesideABlankOne() {
        assertThat(ClientKey.token(List.of(" ", "t ", "t"))).isEqualTo("t");
        assertThat(ClientKey.token(List.of(""))).isNull();
        Refused.with(ErrorCode.KEY_INVALID, () -> ClientKey.token(List.of("t", "u")));
    }
}
