package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.ClassLayout;
import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Input;
import dev.forge.idempotent.codec.value.Scalar;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Reads one result, and refuses every value that its declared type does not allow. */
final class ResultReader {

    private final DeclaredType root;
    private final Input in;
    private final ReadObjects objects = new ReadObjects();
    private final List<Class<?>> names = new ArrayList<>();
    private int depth;
    private int insideNamed;

    ResultReader(DeclaredType root, Input in) {
        this.root = root;
        this.in = in;
    }

    ReadObjects objects() {
        return objects;
    }

    Input bytes() {
        return in;
    }

    @Nullable
    Object value(DeclaredType declared) {
        Object value = null;
        if (!in.skip(ResultTag.NULL)) {
            if (depth++ > ClassLayout.MAX_DEPTH) {
                throw Input.damaged();
            }
            objects.countValue();
            try {
                value = tagged(declared, in.tag());
            } catch (RuntimeException e) {
                throw CodecException.of(declared.raw(), e);
            }
            depth--;
        }
        if (!declared.holds(value)) {
            throw declared.changed();
        }
        return value;
    }

    private Object tagged(DeclaredType declared, int tag) {
        return switch (tag) {
            case ResultTag.OBJECT -> exact(declared).serializer().read(this);
            case ResultTag.NAMED -> named(declared);
            case ResultTag.CONSTANT -> constant(exact(declared));
            case ResultTag.REFERENCE -> objects.referredTo(in.unsigned());
            case ResultTag.AGAIN -> again(declared);
            case ResultTag.OPTIONAL -> Optional.ofNullable(value(declared.element()));
            case ResultTag.CONTAINER -> container(declared);
            case ResultTag.ARRAY -> array(declared);
            default -> {
                Scalar<?> scalar = Scalar.withTag(tag);
                if (scalar == null) {
                    throw Input.damaged();
                }
                yield scalar.reader().apply(in);
            }
        };
    }

    private DeclaredType exact(DeclaredType declared) {
        return admit(declared.proven((int) in.fixed(4)));
    }

    private DeclaredType admit(DeclaredType exact) {
        if (insideNamed > 0) {
            root.admit(exact);
        }
        return exact;
    }

    private Object named(DeclaredType declared) {
        int position = Math.toIntExact(in.unsigned());
        if (position == 0) {
            names.add(declared.classes().load(in.text()));
        }
        DeclaredType exact = declared.narrowedTo(names.get((position == 0 ? names.size() : position) - 1));
        int tag = in.tag();
        if (tag == ResultTag.NAMED) {
            throw Input.damaged();
        }
        insideNamed++;
        Object value = tagged(exact, tag);
        insideNamed--;
        return value;
    }

    private Object constant(DeclaredType exact) {
        NamedInstances constants = exact.constants();
        Object constant = constants == null ? null : constants.named(in.text());
        if (constant == null || (int) in.fixed(4) != ResultWriter.stateOf(exact, constant)) {
            throw new CodecException("a constant of " + exact.raw().getName() + " is gone, or holds something else");
        }
        return constant;
    }

    private Object again(DeclaredType declared) {
        long number = in.unsigned();
        if (in.tag() != ResultTag.OBJECT) {
            throw Input.damaged();
        }
        return objects.complete(number, tagged(declared, ResultTag.OBJECT));
    }

    private Object container(DeclaredType declared) {
        int kind = in.tag();
        Class<?> type = CollectionKind.CLASSES.get(kind);
        DeclaredType element = Map.class.isAssignableFrom(type) ? declared.key() : declared.element();
        Class<?> elementClass = (CollectionKind.isOfEnums(kind) ? admit(element) : element).raw();
        Object container = CollectionKind.create(type, in.tag(), elementClass);
        int number = objects.begin(container);
        fill(declared, container);
        objects.end(number);
        objects.forget(number);
        return container;
    }

    private Object array(DeclaredType declared) {
        if (!declared.raw().isArray()) {
            throw declared.changed();
        }
        List<@Nullable Object> items = new ArrayList<>();
        fill(declared, items);
        Object array = Array.newInstance(declared.raw().getComponentType(), items.size());
        for (int i = 0; i < items.size(); i++) {
            Array.set(array, i, items.get(i));
        }
        return array;
    }

    /** Replaces a collection's or map's contents with the stored elements. */
    @SuppressWarnings("unchecked") // each element has been checked against its declared type
    void fill(DeclaredType declared, Object container) {
        if (container instanceof Map) {
            fill(declared, (Map<@Nullable Object, @Nullable Object>) container);
        } else {
            fill(declared, (Collection<@Nullable Object>) container);
        }
    }

    private void fill(DeclaredType declared, Map<@Nullable Object, @Nullable Object> map) {
        map.clear();
        int count = 0;
        for (; !in.skip(ResultTag.END); count++) {
            Object key = value(declared.key());
            Object value = value(declared.element());
            // Inside a cycle a key's hashCode may read fields that are not set yet, so the entry is put later.
            // A string is safe, unless earlier entries are waiting and it would overtake them.
            if (objects.inCycle() && !(key instanceof String && map.size() == count)) {
                objects.afterCycle(() -> put(map, key, value));
            } else {
                put(map, key, value);
            }
        }
        if (map.size() != count) {
            checkSize(declared, map::size, count);
        }
    }

    private void put(Map<@Nullable Object, @Nullable Object> map, @Nullable Object key, @Nullable Object value) {
        if (!(key instanceof String)) {
            objects.beforeHashing();
        }
        map.put(key, value);
    }

    private void fill(DeclaredType declared, Collection<@Nullable Object> items) {
        items.clear();
        boolean hashes = !(items instanceof List);
        int count = 0;
        for (; !in.skip(ResultTag.END); count++) {
            Object item = value(declared.element());
            if (!hashes) {
                items.add(item);
            } else if (objects.inCycle()) {
                objects.afterCycle(() -> addHashed(items, item));
            } else {
                addHashed(items, item);
            }
        }
        if (items.size() != count) {
            checkSize(declared, items::size, count);
        }
    }

    private void addHashed(Collection<@Nullable Object> items, @Nullable Object item) {
        objects.beforeHashing();
        items.add(item);
    }

    private void checkSize(DeclaredType declared, IntSupplier size, int count) {
        Runnable check = () -> {
            if (size.getAsInt() != count) {
                throw new CodecException("elements of " + declared.raw().getName() + " that differed are now equal");
            }
        };
        if (objects.inCycle()) {
            objects.afterCycle(check);
        } else {
            check.run();
        }
    }
}
