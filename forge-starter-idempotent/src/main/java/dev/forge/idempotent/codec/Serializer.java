package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.Conversion;
import dev.forge.idempotent.codec.value.Libraries;
import dev.forge.idempotent.codec.value.LibraryType;
import dev.forge.idempotent.codec.value.LibraryType.Call;
import java.lang.reflect.Constructor;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How the instances of one class are stored in a result. */
interface Serializer {

    void write(ResultWriter out, Object value);

    Object read(ResultReader in);

    /** The class whose serializer stores the instances of a runtime class. */
    static Class<?> storedAs(Class<?> type) {
        Conversion conversion = Conversion.of(type);
        if (conversion != null) {
            return conversion.family();
        }
        Class<?> parent = type.getSuperclass();
        boolean readOnlyHeaders = type.getName().equals("org.springframework.http.ReadOnlyHttpHeaders");
        return parent != null && (parent.isEnum() || readOnlyHeaders) ? parent : type;
    }

    static Serializer of(GenericType type, DeclaredType declared) {
        Function<DeclaredType, Serializer> converted = converted(type.raw());
        return converted != null ? converted.apply(declared) : new FieldSerializer(type, declared);
    }

    static boolean isByFields(Class<?> type) {
        return converted(type) == null;
    }

    private static @Nullable Function<DeclaredType, Serializer> converted(Class<?> raw) {
        Conversion conversion = Conversion.of(raw);
        if (conversion != null) {
            return declared ->
                    new Converted(plain(declared), false, conversion::toPlainIfFaithful, conversion.fromPlain());
        }
        if (raw.isEnum()) {
            return Serializer::constants;
        }
        if (LibraryType.is(raw, Libraries.PROTOBUF_MESSAGE)) {
            return Serializer::protobuf;
        }
        return switch (raw.getName()) {
            case Libraries.HTTP_HEADERS -> Serializer::headers;
            case "com.alibaba.fastjson.JSONObject" -> Serializer::fastjson;
            case "java.lang.Class" -> Serializer::className;
            default -> null;
        };
    }

    private static DeclaredType plain(DeclaredType declared) {
        return declared.sibling(GenericType.OBJECT);
    }

    private static Serializer constants(DeclaredType declared) {
        Map<String, Object> byName = new HashMap<>();
        for (Object constant : declared.raw().getEnumConstants()) {
            byName.put(((Enum<?>) constant).name(), constant);
        }
        return new Converted(plain(declared), false, constant -> ((Enum<?>) constant).name(), name -> {
            Object constant = byName.get((String) name);
            if (constant == null) {
                throw declared.changed();
            }
            return constant;
        });
    }

    private static Serializer protobuf(DeclaredType declared) {
        Call parse = new LibraryType(declared.raw()).call("parseFrom", byte[].class);
        Call serialize = new LibraryType(declared.raw()).call("toByteArray");
        return new Converted(plain(declared), false, serialize::on, bytes -> parse.on(null, bytes));
    }

    private static Serializer headers(DeclaredType declared) {
        LibraryType type = new LibraryType(declared.raw());
        Call forEach = type.call("forEach", BiConsumer.class);
        Call put = type.call("put", String.class, List.class);
        // Headers on a plain map can have names that differ in case alone, which the restored ones would merge.
        return new Converted(plain(declared), true, headers -> Libraries.copyHeaders(forEach, headers), stored -> {
            Object headers = FieldSerializer.construct(FieldSerializer.constructor(type.type()));
            ((Map<?, ?>) stored).forEach((name, values) -> put.nullableOn(headers, name, values));
            return headers;
        });
    }

    /** A {@code JSONObject} is made around a linked map, since its default constructor would lose the members' order. */
    private static Serializer fastjson(DeclaredType declared) {
        Constructor<?> around = FieldSerializer.constructor(declared.raw(), Map.class);
        return new Converted(
                plain(declared),
                false,
                json -> new LinkedHashMap<>((Map<?, ?>) json),
                map -> FieldSerializer.construct(around, map));
    }

    private static Serializer className(DeclaredType declared) {
        Function<Object, Object> name = value -> {
            Class<?> type = (Class<?>) value;
            if (!declared.classes().allows(type)) {
                throw AllowedClasses.refusal(type);
            }
            return type.getTypeName();
        };
        return new Converted(
                plain(declared), false, name, stored -> declared.classes().load((String) stored));
    }

    /** A class that is stored as a plain value. */
    record Converted(DeclaredType plain, boolean needsTrial, Function<Object, Object> to, Function<Object, Object> from)
            implements Serializer {

        @Override
        public void write(ResultWriter out, Object value) {
            if (needsTrial) {
                out.needsTrial();
            }
            out.value(plain, to.apply(value));
        }

        @Override
        public Object read(ResultReader in) {
            return from.apply(Objects.requireNonNull(in.value(plain)));
        }
    }
}
