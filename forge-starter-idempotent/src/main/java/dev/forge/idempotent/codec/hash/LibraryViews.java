package dev.forge.idempotent.codec.hash;

import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Libraries;
import dev.forge.idempotent.codec.value.LibraryType;
import dev.forge.idempotent.codec.value.LibraryType.Call;
import dev.forge.idempotent.spi.ValueView;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.MimeType;

/** How the types of optional libraries are hashed, where their fields hold caches or machinery. */
final class LibraryViews {

    private static final StandIn JSON_NULL = new StandIn("JSON null", null);

    static final List<ValueView> ALL = List.of(
            view("com.fasterxml.jackson.databind.JsonNode", node -> jackson(node, "textValue")),
            view("tools.jackson.databind.JsonNode", node -> jackson(node, "stringValue")),
            view("com.google.gson.JsonObject", object -> object.call("asMap")::on),
            view("com.google.gson.JsonArray", array -> array.call("asList")::on),
            view("com.google.gson.JsonPrimitive", LibraryViews::gsonPrimitive),
            view("com.google.gson.JsonNull", unused -> value -> JSON_NULL),
            view(Libraries.PROTOBUF_MESSAGE, LibraryViews::protobuf),
            view(Libraries.PROTOBUF_MESSAGE + "$Builder", builder -> builder.call("buildPartial")::on),
            view("com.google.protobuf.ByteString", bytes -> bytes.call("toByteArray")::on),
            view(Libraries.HIBERNATE_PROXY, LibraryViews::entity),
            view(Libraries.HIBERNATE_COLLECTION, LibraryViews::association),
            view("org.apache.avro.util.Utf8", unused -> Object::toString),
            view("org.apache.avro.Schema", unused -> v -> new StandIn("Avro schema", v.toString())),
            view("kotlin.Lazy", lazy -> lazy.call("getValue")::nullableOn),
            view(Libraries.HTTP_HEADERS, LibraryViews::headers),
            view(MimeType.class.getName(), unused -> v -> new StandIn("MimeType", v.toString())));

    private LibraryViews() {}

    static ValueView view(String name, Function<LibraryType, Function<Object, @Nullable Object>> factory) {
        return type -> {
            LibraryType foreign = LibraryType.find(type, name);
            return foreign == null ? null : factory.apply(foreign);
        };
    }

    private static Function<Object, @Nullable Object> headers(LibraryType headers) {
        Call forEach = headers.call("forEach", BiConsumer.class);
        return value -> {
            Map<String, List<String>> byName = new HashMap<>();
            Libraries.copyHeaders(forEach, value)
                    .forEach((name, values) -> byName.computeIfAbsent(
                                    name.toLowerCase(Locale.ROOT), unused -> new ArrayList<>())
                            .addAll(values));
            return new StandIn("HttpHeaders", byName);
        };
    }

    private static Function<Object, @Nullable Object> jackson(LibraryType node, String textMethod) {
        Call kind = node.call("getNodeType");
        Call properties = node.call("properties");
        Call text = node.call(textMethod);
        Call number = node.call("numberValue");
        Call truth = node.call("booleanValue");
        Call binary = node.call("binaryValue");
        Call pojo =
                node.sibling(node.type().getPackageName() + ".node.POJONode").call("getPojo");
        return value -> switch (((Enum<?>) kind.on(value)).name()) {
            case "OBJECT" -> {
                Map<Object, Object> members = new HashMap<>();
                for (Object member : (Iterable<?>) properties.on(value)) {
                    Map.Entry<?, ?> entry = (Map.Entry<?, ?>) member;
                    members.put(entry.getKey(), entry.getValue());
                }
                yield members;
            }
            case "ARRAY" -> {
                List<Object> items = new ArrayList<>();
                ((Iterable<?>) value).forEach(items::add);
                yield items;
            }
            case "STRING" -> text.on(value);
            case "NUMBER" -> jsonNumber(number.on(value));
            case "BOOLEAN" -> truth.on(value);
            case "BINARY" -> binary.on(value);
            case "POJO" -> new StandIn("POJO", pojo.nullableOn(value));
            case "NULL" -> JSON_NULL;
            case "MISSING" -> null;
            default -> throw new CodecException(value.getClass().getName() + " is an unknown kind of node");
        };
    }

    private static Function<Object, @Nullable Object> gsonPrimitive(LibraryType primitive) {
        Call isNumber = primitive.call("isNumber");
        Call isString = primitive.call("isString");
        Call number = primitive.call("getAsNumber");
        Call text = primitive.call("getAsString");
        Call truth = primitive.call("getAsBoolean");
        return value -> (boolean) isNumber.on(value)
                ? jsonNumber(number.on(value))
                : ((boolean) isString.on(value) ? text : truth).on(value);
    }

    /** JSON has one kind of number, whichever class a parser chose for it. */
    private static Object jsonNumber(Object number) {
        String text = number.toString();
        return text.endsWith("NaN") || text.endsWith("Infinity") ? Double.valueOf(text) : new BigDecimal(text);
    }

    /** The deterministic wire form sorts map fields, and keeps unknown ones. */
    private static Function<Object, @Nullable Object> protobuf(LibraryType message) {
        LibraryType stream = message.sibling("com.google.protobuf.CodedOutputStream");
        Call size = message.call("getSerializedSize");
        Call open = stream.call("newInstance", byte[].class);
        Call deterministic = stream.call("useDeterministicSerialization");
        Call write = message.call("writeTo", stream.type());
        return value -> {
            byte[] bytes = new byte[(int) size.on(value)];
            Object out = open.on(null, (Object) bytes);
            deterministic.nullableOn(out);
            write.nullableOn(value, out);
            return new StandIn(messageName(value), bytes);
        };
    }

    private static String messageName(Object message) {
        Class<?> type = message.getClass();
        if (!type.getName().equals("com.google.protobuf.DynamicMessage")) {
            return type.getName();
        }
        Object descriptor = new LibraryType(type).call("getDescriptorForType").on(message);
        return (String)
                new LibraryType(descriptor.getClass()).call("getFullName").on(descriptor);
    }

    /** Loading makes the hash independent of what happened to be loaded before. */
    private static Function<Object, @Nullable Object> entity(LibraryType proxy) {
        Function<Object, Object> unproxy = Libraries.unproxy(proxy);
        Call initializer = proxy.call("getHibernateLazyInitializer");
        LibraryType lazy = proxy.sibling("org.hibernate.proxy.LazyInitializer");
        Call name = lazy.call("getEntityName");
        Call id = lazy.call("getInternalIdentifier");
        return value -> {
            try {
                return unproxy.apply(value);
            } catch (RuntimeException e) {
                return detached(e, initializer.on(value), name, id);
            }
        };
    }

    private static Function<Object, @Nullable Object> association(LibraryType collection) {
        Call role = collection.call("getRole");
        Call key = collection.call("getKey");
        Call changed = collection.call("hasQueuedOperations");
        return value -> {
            try {
                Collection<?> items = value instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) value;
                var unused = items.iterator();
                return value;
            } catch (RuntimeException e) {
                if ((boolean) changed.on(value)) {
                    throw e;
                }
                return detached(e, value, role, key);
            }
        };
    }

    /** An association whose session is closed cannot be loaded, so it is hashed by its name and id. */
    private static StandIn detached(RuntimeException failure, Object lazy, Call name, Call id) {
        if (!LibraryType.is(failure.getClass(), "org.hibernate.LazyInitializationException")) {
            throw failure;
        }
        return new StandIn("detached", Arrays.asList(name.on(lazy), id.on(lazy)));
    }
}
