package dev.forge.idempotent.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.ErrorCode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.StaticListableBeanFactory;

class ExpressionTest {

    record Line(String sku) {}

    record Order(String no, String note, String blank, Line absent, List<Line> lines, Map<String, String> extra) {}

    private static final Order ORDER = new Order("7", null, "", null, List.of(new Line("a")), Map.of("k", "v"));

    private static Expression key(String text) {
        return new Expression(
                "key",
                text,
                "pay",
                Map.of("order", 0, "opaque", 1),
                new StaticListableBeanFactory(Map.of("shop", "S")));
    }

    private static Object evaluate(String text) {
        return key(text).evaluateOrRefuse(new Object[] {ORDER, new Object()});
    }

    @ParameterizedTest
    @CsvSource(
            delimiterString = "->",
            quoteCharacter = '"',
            value = {
                "'pay:' + #order.no -> pay:7",
                "@shop + #order.no.length() -> S1",
                "'a' + (#order.note ?: '') -> a",
                "{#order.no, #order.extra.k} -> [7, v]",
                "#order.extra[k] -> v",
                "#order.lines.![sku + #this.sku] -> [aa]",
                "{no: #order.no} -> {no=7}",
                "T(java.lang.Math).abs(-2) -> 2"
            })
    void readsParametersBeansAndMapKeys(String text, String value) {
        assertThat(evaluate(text)).hasToString(value);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'pay:' + #order.note",
                "'pay:' + #order.blank",
                "('pay:' + #order.extra.absent).toUpperCase()",
                "{#order.no, #order.no + ':' + #order.note}",
                "#order.absent.sku",
                "#order.note.trim()"
            })
    void nullOnTheWayIsAMissingKey(String text) {
        Refused.with(ErrorCode.KEY_MISSING, () -> evaluate(text));
    }

    @Test
    void failureNamesTheTypoButNoValue() {
        Refused.with(ErrorCode.KEY_INVALID, () -> evaluate("#order.nr")).hasMessageContaining("'nr'");
        Refused.with(ErrorCode.KEY_INVALID, () -> evaluate("#order.lines[3]")).hasMessageContaining("OUT_OF_BOUNDS");
        Refused.with(ErrorCode.KEY_INVALID, () -> evaluate("T(Integer).parseInt(#order.extra.k)"))
                .hasMessageNotContaining("\"v\"");
        Refused.with(ErrorCode.KEY_INVALID, () -> evaluate("'a' + #opaque")).hasMessageContaining("list of parts");
    }

    @Test
    void knowsWhichVariablesItReads() {
        assertThat(key("#order.no").reads(0)).isTrue();
        assertThat(key("#order.no").reads(1)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "#order +, not valid SpEL",
        "#oder.no, -parameters",
        "@absent.id, Declare a bean",
        "order.no, Write #order",
        "#md5(#order), has no functions",
        "T(com.example.Absent).of(#order), full name"
    })
    void faultIsFoundWhenParsing(String text, String remedy) {
        assertThatThrownBy(() -> key(text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(remedy);
    }
}
