package dev.forge.idempotent.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.key.ClientKey;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** In these tables a semicolon stands between two header lines. */
class KeyHeadersTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            k, k            | k
            k,k,k           | k
            k;k, "k"        | k
            ;k              | k
            a,b             | a,b
            a,b, a,b        | a,b
            a,"b            | a,"b
            k,,             | k,,
            "a, b"          | a, b
            "a, b","a, b"   | a, b
            "a\\", b", "a\\", b" | a", b
            a"b, a"b        | a"b
            """)
    void repeatedKeyIsOneKey(String lines, String key) {
        assertThat(parse(lines)).isEqualTo(key);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a, b    | several values
            a;b     | several values
            a;a, b  | several values
            "a, a   | quote
            ,       | not blank
            """)
    void anythingElseNamesItsCause(String lines, String cause) {
        assertThatThrownBy(() -> parse(lines))
                .satisfies(
                        refusal -> assertThat(ClientKey.explanationOf(refusal)).contains(cause));
    }

    private static String parse(String lines) {
        return ClientKey.parse(ClientKey.distinct(List.of(lines.split(";", -1))));
    }
}
