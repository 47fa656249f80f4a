package dev.forge.idempotent.key;

import static org.assertj.core.api.Assertions.assertThat;

import com.alibaba.fastjson2.JSON;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.gson.JsonParser;
import dev.forge.idempotent.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.json.JSONObject;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.StaticListableBeanFactory;

class JsonTreesTest {

    private static final String EVENT = """
            {"nil": null, "empty": "", "blank": " \\n", "object": {}, "array": [], "id": "null", "zero": 0, "ids": [1]}
            """;

    private static List<Object> key(String text, Object event) {
        Expression key = new Expression("key", text, "pay", Map.of("e", 0), new StaticListableBeanFactory());
        return KeyParts.of(key.evaluateOrRefuse(new Object[] {event}), "pay");
    }

    private static void assertMissing(String value, Object event) {
        for (String form : List.of("%s", "'pay:' + %s", "{'pay', %s}")) {
            Refused.with(ErrorCode.KEY_MISSING, () -> key(form.formatted(value), event));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"nil", "empty", "blank", "object", "array", "absent"})
    void nothingIsAMissingKeyInEveryTree(String name) throws Exception {
        String argument = "('" + name + "')";
        JsonNode jackson = new ObjectMapper().readTree(EVENT);
        assertMissing("#e.get" + argument, jackson);
        assertMissing("#e.path" + argument, jackson);
        assertMissing("#e.path" + argument + ".asText()", jackson);
        assertMissing("#e.get" + argument, JsonParser.parseString(EVENT));
        assertMissing("#e.get" + argument, JSON.parseObject(EVENT));
        assertMissing("#e.get" + argument, com.alibaba.fastjson.JSON.parseObject(EVENT));
        assertMissing("#e.opt" + argument, new JSONObject(EVENT));
    }

    @Test
    void nullIsNotConvertedIntoAKey() throws Exception {
        JsonNode jackson = new ObjectMapper().readTree(EVENT);
        assertMissing("#e.path('absent').asLong()", jackson);
        assertMissing("(#e.get('nil') ?: 'other')", jackson);
        assertMissing("#e.get('nil').getAsString()", JsonParser.parseString(EVENT));
        assertMissing("#e", OptionalLong.empty());
    }

    @Test
    void valuesStayThePartsThatTheyWere() throws Exception {
        JsonNode event = new ObjectMapper().readTree(EVENT);
        assertThat(key("{#e.get('id'), #e.get('zero'), #e.get('ids')}", event))
                .containsExactly(event.get("id"), event.get("zero"), event.get("ids"));
        assertThat(key("{#e.get('id').asText(), #e.get('zero').asLong(), #e.get('nil').asText('-')}", event))
                .containsExactly("null", "0", "-");
        assertThat(key("'pay:' + #e.get('id')", event)).containsExactly("pay:\"null\"");
        assertThat(key("#e", OptionalLong.of(1))).containsExactly(OptionalLong.of(1));
    }
}
