package dev.forge.idempotent.key;

import dev.forge.idempotent.support.Supertypes;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.MethodExecutor;
import org.springframework.expression.TypedValue;

/** JSON libraries that have an object for "nothing". Taken as a key, it would be one key for every such event. */
final class JsonTrees {

    /** Each of them prints as JSON. The trees of fastjson and json-smart are plain maps, lists and nulls. */
    private static final String[] NODES = {
        "com.fasterxml.jackson.databind.JsonNode",
        "com.google.gson.JsonElement",
        "jakarta.json.JsonValue",
        "javax.json.JsonValue",
        "tools.jackson.databind.JsonNode"
    };

    private static final ClassValue<Boolean> IS_NODE = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            // A POJONode holds any object, which need not be printable.
            return type.getName().startsWith("org.json.JSON")
                    || (Supertypes.isAny(type, NODES) && !type.getName().endsWith(".POJONode"));
        }
    };

    private static final Pattern NULL = Pattern.compile("null|");
    private static final Pattern BLANK = Pattern.compile("null||\\{}|\\[]|\"(?:\\p{javaWhitespace}|\\\\[fnrt])*+\"");
    private static final Pattern TO_TEXT = Pattern.compile("asText|(as|getAs|to)String");
    private static final Pattern TO_NUMBER = Pattern.compile("(as|getAs)(Int|Long)|(int|long)Value");

    private JsonTrees() {}

    static boolean isNode(Class<?> type) {
        return IS_NODE.get(type);
    }

    /** Whether it is a JSON null or a missing node. */
    static boolean isNull(Object value) {
        return printsAs(NULL, value);
    }

    /** Whether it is that, blank text or an empty container. */
    static boolean isBlank(Object value) {
        return printsAs(BLANK, value);
    }

    private static boolean printsAs(Pattern json, Object value) {
        return isNode(value.getClass())
                && !(value instanceof Iterable<?> children
                        && children.iterator().hasNext())
                && json.matcher(value.toString()).matches();
    }

    /** A method resolver for keys. Left alone, {@code asText()} of a JSON null is "null", and {@code asLong()} is 0. */
    static @Nullable MethodExecutor conversionOfNull(
            EvaluationContext unused, Object target, String name, List<TypeDescriptor> arguments) {
        boolean text = TO_TEXT.matcher(name).matches();
        if (!arguments.isEmpty() || !(text || TO_NUMBER.matcher(name).matches()) || !isNull(target)) {
            return null;
        }
        // SpEL keeps the executor for the target's class, and JSON-P has one class for null, true and false.
        return (context, node, none) -> new TypedValue(isNull(node) ? (text ? "" : null) : node.toString());
    }
}
