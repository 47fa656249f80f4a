package dev.forge.idempotent.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.gson.JsonElement;
import com.google.gson.JsonPrimitive;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.SetUpFault;
import java.time.DayOfWeek;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.core.ResolvableType;

@SuppressWarnings({"ArrayRecordComponent", "NullOptional"}) // Only the declarations matter.
public class DeclaredTypesTest {

    public record Line(String sku) {}

    public record Box<T>(T content) {
        @SuppressWarnings("TypeParameterShadowing") // Spring looks type variables up by their names.
        public <T> T other(T value) {
            return value;
        }
    }

    public sealed interface Payment permits Card, Cash {}

    public record Card(String pan) implements Payment {}

    public record Cash(int notes) implements Payment {}

    public static class Open {
        public final Line line = new Line("a");

        public boolean isPaid() {
            return true;
        }
    }

    public record Order(
            long no,
            Box<Line> box,
            List<Line> lines,
            Line[] array,
            Map<String, Line> bySku,
            Map<String, Object> extra,
            List<? super Line> anything,
            Optional<Line> maybe,
            Payment payment,
            DayOfWeek day,
            Open open,
            Object any,
            JsonNode json,
            JsonElement gson) {}

    private static Expression key(String text) {
        Expression key = new Expression(
                "key", text, "pay", Map.of("o", 0), new StaticListableBeanFactory(Map.of("shop", new Line("s"))));
        key.checkTypes(Map.of("o", ResolvableType.forClass(Order.class)));
        return key;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#o.nope",
                "#o?.nope()",
                "#o.no.nope",
                "'a' + #o.box.content.nope",
                "{#o.no, #o.lines[0].nope}",
                "#o.lines.get(0).nope",
                "#o.lines.![nope]",
                "#o.lines.?[#this.nope == 1]",
                "#o.lines.^[sku == 'a'].nope",
                "#o.array[0].nope",
                "#o.bySku.a.nope",
                "#o.bySku['a'].nope",
                "#o.maybe.get().nope",
                "#o.payment.nope",
                "#o.day.nope",
                "#o.open.line.nope",
                "#o.json.path('id').asText().nope()",
                "#o.extra.get(#o.nope)",
                "@shop.nope(#o)",
                "T(java.util.UUID).nope()",
                "#o instanceof T(String) and #o != null and #o.nope"
            })
    void nameThatCannotBeThereIsRefused(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> key(text)).withMessageContaining("'nope'");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#o.no.toString().bytes.length",
                "#o.box.content.sku.substring(1, 2)",
                "#o.box.other(#o).no",
                "#o.lines.?[sku != null].size()",
                "#o.lines.![sku][0].length()",
                "#o.bySku[nope].sku",
                "#o.bySku.?[key == 'a'].size()",
                "#o.extra.any.thing",
                "#o.anything[0].other",
                "#o.maybe?.sku",
                "#o.payment.pan",
                "#o.payment.class.simpleName",
                "#o.day.name()",
                "#o.open.paid ? #o.open.ofASubclass : #o.any.thing",
                "#o.json.get('a').get('b').asText()",
                "#o.gson.get('a')",
                "T(String).format('%s%s', 1, 2) + T(Long).MAX_VALUE + T(int).name",
                "{nope: #o.no}"
            })
    void whatCouldWorkIsLeftAlone(String text) {
        assertThatCode(() -> key(text)).doesNotThrowAnyException();
    }

    @ParameterizedTest
    @CsvSource({
        "#o.open.nope, true",
        "#o.open.nope(), true",
        "#o.no + ':' + #o.open, true",
        "@shop.sku.concat(#o.open.nope), true",
        "#o.extra.k.nope, false",
        "#o.gson.get('a'), false",
        "#o.lines[0], false"
    })
    void failureAtRunTimeIsTheApplicationsOrOneMessages(String text, boolean mistake) {
        Order order = new Order(
                1,
                null,
                List.of(),
                null,
                null,
                Map.of("k", 1),
                null,
                null,
                null,
                null,
                new Open(),
                null,
                null,
                new JsonPrimitive(1));
        Throwable refusal = catchThrowable(() -> key(text).evaluateOrRefuse(new Object[] {order}));
        assertThat(refusal).isInstanceOf(IdempotentException.KeyInvalid.class);
        assertThat(SetUpFault.is(refusal)).isEqualTo(mistake);
    }
}
