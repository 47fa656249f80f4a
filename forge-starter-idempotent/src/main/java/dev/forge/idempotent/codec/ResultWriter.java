package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.ClassLayout;
import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Output;
import dev.forge.idempotent.codec.value.Scalar;
import dev.forge.idempotent.codec.value.Types;
import java.lang.reflect.Array;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Writes one result. */
final class ResultWriter {

    private static final int MAX_CONSTANT_BYTES = 64 << 10;

    /** Why a result is written. */
    enum Purpose {
        STORING,
        /** To compare a copy with its original. Sets and maps are sorted, so objects and names get no numbers. */
        COMPARING,
        /** For {@link #stateOf}. */
        DESCRIBING
    }

    private final DeclaredType root;
    private final Output out;
    private final Purpose purpose;
    private final WrittenObjects objects = new WrittenObjects();
    private @Nullable List<Class<?>> names;
    private int depth;
    private int insideNamed;
    private boolean cyclic;
    private boolean needsTrial;

    ResultWriter(DeclaredType root, int maxBytes, Purpose purpose) {
        this.root = root;
        this.out = new Output(maxBytes);
        this.purpose = purpose;
    }

    /**
     * A checksum of what a constant holds now. Without it a shared {@code R.OK} that each call fills in would replay
     * with another caller's data. It is 0 for one whose fields cannot be stored, if they are final.
     */
    static int stateOf(DeclaredType exact, Object constant) {
        if (AllowedClasses.isShortListed(exact.raw())) {
            return 0;
        }
        try {
            ResultWriter writer = new ResultWriter(exact, MAX_CONSTANT_BYTES, Purpose.DESCRIBING);
            writer.object(exact, exact.serializer(), constant);
            return BinaryResultCodec.checksum(writer.out.from(0));
        } catch (CodecException holdsMoreThanData) {
            ReflectionUtils.doWithFields(exact.raw(), field -> {
                if (!Modifier.isFinal(field.getModifiers()) && !Modifier.isStatic(field.getModifiers())) {
                    throw holdsMoreThanData;
                }
            });
            return 0;
        }
    }

    Output bytes() {
        return out;
    }

    /** Asks for the result to be read back and compared, since reading runs a constructor or a parser that may change it. */
    void needsTrial() {
        needsTrial = true;
    }

    boolean proven() {
        return !needsTrial && !cyclic;
    }

    void value(DeclaredType declared, @Nullable Object value) {
        if (value == null) {
            out.tag(ResultTag.NULL);
            return;
        }
        if (depth++ > ClassLayout.MAX_DEPTH) {
            throw new CodecException("it is nested more than " + ClassLayout.MAX_DEPTH + " levels deep");
        }
        try {
            if (value instanceof String text && declared.holds(text)) {
                Scalar.writeText(out, text);
            } else {
                declared.writer(value.getClass()).write(this, value);
            }
        } catch (RuntimeException e) {
            throw CodecException.of(value.getClass(), e);
        }
        depth--;
    }

    void scalar(Scalar<?> scalar, Object value) {
        needsTrial |= scalar.parsed();
        scalar.write(out, value);
    }

    void optional(DeclaredType declared, Optional<?> optional) {
        out.tag(ResultTag.OPTIONAL);
        value(declared.element(), optional.orElse(null));
    }

    /** A class's name is written once in a result, and after that its position among the names. */
    void named(Class<?> type, DeclaredType.Writer writer, Object value) {
        names = names != null && purpose == Purpose.STORING ? names : new ArrayList<>();
        int index = names.indexOf(type);
        out.tag(ResultTag.NAMED).unsigned(index + 1L);
        if (index < 0) {
            names.add(type);
            out.text(type.getTypeName());
        }
        insideNamed++;
        writer.write(this, value);
        insideNamed--;
    }

    void constant(DeclaredType exact, String name, Object value) {
        admit(exact);
        out.tag(ResultTag.CONSTANT).fixed(exact.classId(), 4).text(name);
        out.fixed(purpose == Purpose.DESCRIBING ? 0 : stateOf(exact, value), 4);
    }

    void object(DeclaredType exact, Serializer serializer, Object value) {
        admit(exact);
        if (!(serializer instanceof FieldSerializer fields)) {
            out.tag(ResultTag.OBJECT).fixed(exact.classId(), 4);
            serializer.write(this, value);
            return;
        }
        boolean numbered = purpose == Purpose.STORING;
        int level = objects.levelOf(value);
        int known = fields.isMadeFirst() || cyclic ? objects.numberOf(value) : WrittenObjects.UNKNOWN;
        cyclic |= level != WrittenObjects.UNKNOWN;
        if (known != WrittenObjects.UNKNOWN || (!numbered && level != WrittenObjects.UNKNOWN)) {
            out.tag(ResultTag.REFERENCE).unsigned(numbered ? known : level);
            return;
        }
        if (level != WrittenObjects.UNKNOWN) {
            // A record inside itself. The reader has not made it yet, so it gets the fields here and keeps this one.
            out.tag(ResultTag.AGAIN).unsigned(objects.numberAt(level));
        }
        int number = objects.begin(value);
        if (numbered && fields.isMadeFirst()) {
            objects.remember(value, number);
        }
        out.tag(ResultTag.OBJECT).fixed(exact.classId(), 4);
        fields.write(this, value);
        objects.end();
        if (level != WrittenObjects.UNKNOWN) {
            objects.remember(value, objects.numberAt(level));
        }
    }

    private void admit(DeclaredType exact) {
        if (insideNamed > 0) {
            root.admit(exact);
        }
    }

    void array(DeclaredType declared, Object array) {
        out.tag(ResultTag.ARRAY);
        for (int i = 0, length = Array.getLength(array); i < length; i++) {
            element(declared.element(), Array.get(array, i), false);
        }
        out.tag(ResultTag.END);
    }

    /**
     * Only a collection that contains itself is written as a reference. One that two fields share is written twice, or
     * two fields that held {@code List.of()} would come back with one modifiable list.
     */
    void container(DeclaredType declared, int kind, Object container) {
        int level = objects.levelOf(container);
        if (level != WrittenObjects.UNKNOWN) {
            cyclic = true;
            out.tag(ResultTag.REFERENCE).unsigned(purpose == Purpose.STORING ? objects.numberAt(level) : level);
            return;
        }
        if (CollectionKind.isOfEnums(kind)) {
            admit(container instanceof Map ? declared.key() : declared.element());
        }
        objects.begin(container);
        out.tag(ResultTag.CONTAINER).tag(kind).tag(CollectionKind.order(container));
        elements(declared, container);
        objects.end();
    }

    void elements(DeclaredType declared, Object container) {
        DeclaredType element = declared.element();
        boolean sorted = purpose != Purpose.STORING && (container instanceof Map || container instanceof Set);
        int first = sorted ? out.bound() : 0;
        if (container instanceof Map<?, ?> map) {
            needsTrial |= !Types.isJdk(map.getClass());
            DeclaredType key = declared.key();
            // Unlike a loop, forEach holds the lock of a synchronized collection.
            map.entrySet().forEach(entry -> {
                element(key, entry.getKey(), false);
                element(element, entry.getValue(), sorted);
            });
        } else {
            ((Collection<?>) container).forEach(item -> element(element, item, sorted));
        }
        (sorted ? out.sortFrom(first) : out).tag(ResultTag.END);
    }

    private void element(DeclaredType declared, @Nullable Object item, boolean endsSortedItem) {
        try {
            value(declared, item);
        } catch (CodecException refusal) {
            throw refusal.under("[*]");
        }
        if (endsSortedItem) {
            out.bound();
        }
    }
}
