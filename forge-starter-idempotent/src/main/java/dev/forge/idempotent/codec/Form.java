package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.Foreign.Call;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** How the instances of one declared class are stored in a result. */
interface Form {

    void write(ResultWriter out, Object value);

    Object read(ResultReader in);

    /** The class whose form stores the instances of a runtime class. */
    static Class<?> storedAs(Class<?> type) {
        Class<?> parent = type.getSuperclass();
        boolean readOnlyHeaders = type.getName().equals("org.springframework.http.ReadOnlyHttpHeaders");
        return parent != null && (parent.isEnum() || readOnlyHeaders) ? parent : type;
    }

    static Form of(Declared type, Slot slot) {
        Class<?> raw = type.raw();
        Slot plain = slot.sibling(Declared.OBJECT);
        if (raw.isEnum()) {
            return constants(slot, plain);
        }
        if (raw.getName().equals(LibraryViews.HTTP_HEADERS)) {
            return headers(new Foreign(raw), plain);
        }
        if (Foreign.is(raw, LibraryViews.PROTOBUF_MESSAGE)) {
            Call parse = new Foreign(raw).call("parseFrom", byte[].class);
            Call serialize = new Foreign(raw).call("toByteArray");
            return new Converted(plain, false, serialize::on, bytes -> parse.on(null, bytes));
        }
        return new FieldsForm(type, slot);
    }

    private static Form constants(Slot slot, Slot plain) {
        Map<String, Object> byName = new HashMap<>();
        for (Object constant : slot.raw().getEnumConstants()) {
            byName.put(((Enum<?>) constant).name(), constant);
        }
        return new Converted(plain, false, constant -> ((Enum<?>) constant).name(), name -> {
            Object constant = byName.get((String) name);
            if (constant == null) {
                throw slot.changed();
            }
            return constant;
        });
    }

    private static Form headers(Foreign type, Slot plain) {
        Call forEach = type.call("forEach", BiConsumer.class);
        Call put = type.call("put", String.class, List.class);
        // Headers on a plain map can have names that differ in case alone, which the restored ones would merge.
        return new Converted(plain, true, headers -> LibraryViews.copyHeaders(forEach, headers), stored -> {
            Object headers = FieldsForm.construct(FieldsForm.constructor(type.type()));
            ((Map<?, ?>) stored).forEach((name, values) -> put.nullableOn(headers, name, values));
            return headers;
        });
    }

    /** A class that is stored as a plain value. */
    record Converted(Slot plain, boolean needsTrial, Function<Object, Object> to, Function<Object, Object> from)
            implements Form {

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
