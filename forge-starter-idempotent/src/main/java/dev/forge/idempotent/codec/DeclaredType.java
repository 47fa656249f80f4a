package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Types;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/**
 * The declared type of a result, a field or an element, with all that has been worked out for storing its values. The
 * declared class and the subclasses that it permits are stored by a short id. Any other subclass is stored by name, and
 * must be among the {@link AllowedClasses}.
 */
final class DeclaredType {

    /** Writes the values of one runtime class. */
    interface Writer {
        void write(ResultWriter out, Object value);
    }

    /** One instance for each type that a codec has met, so that each is analysed once. */
    record Registry(AllowedClasses classes, ConcurrentMap<GenericType, DeclaredType> types) {

        DeclaredType of(GenericType type) {
            return types.computeIfAbsent(type, unused -> new DeclaredType(type, this));
        }
    }

    /** The first few runtime classes, which are found sooner in a chain than in a map. */
    private record Usual(
            Class<?> runtime, Writer writer, @Nullable Usual next) {}

    private static final int FEW_CLASSES = 4;

    private final GenericType type;
    private final Class<?> boxed;
    private final Registry registry;
    private final boolean allowed;
    private final int classId;
    private final Map<Integer, GenericType> permitted = new HashMap<>();
    private final ConcurrentMap<Integer, DeclaredType> proven = new ConcurrentHashMap<>();
    private final ConcurrentMap<Class<?>, DeclaredType> narrowed = new ConcurrentHashMap<>();
    private final ConcurrentMap<Class<?>, Writer> writers = new ConcurrentHashMap<>();
    private final Supplier<Set<Class<?>>> reachable;
    private final Supplier<Optional<NamedInstances>> constants;

    // Lazy, because a type may contain itself. Threads that race compute equal values, so no lock is needed.
    private volatile @Nullable DeclaredType element;
    private volatile @Nullable DeclaredType key;
    private volatile @Nullable Serializer serializer;
    private volatile @Nullable Usual usual;

    private DeclaredType(GenericType type, Registry registry) {
        this.type = type;
        this.boxed = type.boxed();
        this.registry = registry;
        this.allowed = registry.classes.allows(type.raw());
        this.classId = classId(type.raw());
        this.reachable = SingletonSupplier.of(type::reachable);
        this.constants = SingletonSupplier.of(
                () -> Optional.ofNullable(Serializer.isByFields(type.raw()) ? NamedInstances.of(type.raw()) : null));
        for (GenericType candidate : type.withPermitted()) {
            permitted.putIfAbsent(classId(candidate.raw()), candidate);
        }
    }

    static int id(String name) {
        return (int) (Types.id(name) >>> 32);
    }

    /** Leaves out the package, so that a class can be moved. */
    static int classId(Class<?> type) {
        return id(type.getName().substring(type.getName().lastIndexOf('.') + 1));
    }

    int classId() {
        return classId;
    }

    Class<?> raw() {
        return type.raw();
    }

    AllowedClasses classes() {
        return registry.classes;
    }

    boolean holds(@Nullable Object value) {
        return value == null ? !raw().isPrimitive() : boxed.isInstance(value);
    }

    DeclaredType sibling(GenericType other) {
        return registry.of(other);
    }

    /** The type of an array's, collection's or {@code Optional}'s elements, or of a map's values. */
    DeclaredType element() {
        DeclaredType found = element;
        if (found == null) {
            if (raw().isArray()) {
                found = sibling(type.arguments().get(0));
            } else if (Map.class.isAssignableFrom(raw())) {
                found = sibling(type.argument(Map.class, 1));
            } else {
                found = sibling(type.argument(raw() == Optional.class ? raw() : Iterable.class, 0));
            }
            element = found;
        }
        return found;
    }

    DeclaredType key() {
        DeclaredType found = key;
        if (found == null) {
            found = sibling(type.argument(Map.class, 0));
            key = found;
        }
        return found;
    }

    /** The declared class, or the subclass that it permits, that has this id. */
    DeclaredType proven(int id) {
        DeclaredType found = id == classId ? this : proven.get(id);
        if (found == null) {
            GenericType match = permitted.get(id);
            if (match == null) {
                throw changed();
            }
            found = sibling(match);
            proven.put(id, found);
        }
        return found;
    }

    boolean proves(Class<?> runtime) {
        GenericType match = permitted.get(classId(runtime));
        return match != null && match.raw() == runtime;
    }

    /** A subclass that is stored by name. A Spring component is refused, though it is in the application's packages. */
    DeclaredType narrowedTo(Class<?> subtype) {
        DeclaredType found = narrowed.get(subtype);
        if (found == null) {
            if (!boxed.isAssignableFrom(subtype) || Types.isComponent(subtype)) {
                throw new CodecException(subtype.getTypeName() + " is no value of " + raw().getTypeName());
            }
            found = sibling(type.narrowedTo(subtype));
            narrowed.put(subtype, found);
        }
        return found;
    }

    /**
     * Checks a class that is met inside one that is stored by name. This type is that of the whole result. Without the
     * check, a forged record could name a class of the application to have any class of its fields instantiated.
     */
    void admit(DeclaredType inner) {
        if (!inner.allowed && !reachable.get().contains(inner.raw())) {
            throw AllowedClasses.refusal(inner.raw());
        }
    }

    /** How the instances of exactly the declared class are stored. */
    Serializer serializer() {
        Serializer known = serializer;
        if (known == null) {
            known = Serializer.of(type, this);
            serializer = known;
        }
        return known;
    }

    @Nullable
    NamedInstances constants() {
        return constants.get().orElse(null);
    }

    CodecException changed() {
        return new CodecException("what was stored does not fit " + raw().getTypeName());
    }

    Writer writer(Class<?> runtime) {
        Usual first = usual;
        for (Usual known = first; known != null; known = known.next) {
            if (known.runtime == runtime) {
                return known.writer;
            }
        }
        Writer writer = writers.get(runtime);
        if (writer == null) {
            if (!boxed.isAssignableFrom(runtime)) {
                throw new CodecException(runtime.getTypeName() + " is no value of " + raw().getTypeName());
            }
            writer = WriterChoice.of(this, runtime);
            writers.put(runtime, writer);
            usual = writers.size() <= FEW_CLASSES ? new Usual(runtime, writer, first) : first;
        }
        return writer;
    }
}
