package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.ClassLayout;
import dev.forge.idempotent.codec.value.CodecException;
import dev.forge.idempotent.codec.value.Member;
import dev.forge.idempotent.codec.value.Types;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ReflectionUtils;

/** Stores a record or class by its fields, each under an id of its name. */
final class FieldSerializer implements Serializer {

    private static final SpringObjenesis OBJENESIS = new SpringObjenesis();

    private record Stored(int id, Member member, DeclaredType declared) {}

    private final DeclaredType self;
    private final Stored[] fields;

    /** The values for fields that a stored result lacks, because they were added later. */
    private final @Nullable Object[] defaults;

    private final boolean container;
    private final boolean needsTrial;
    private final @Nullable Constructor<?> canonical;
    private final Supplier<Object> blank;

    FieldSerializer(GenericType type, DeclaredType self) {
        Class<?> raw = type.raw();
        ClassLayout layout = ClassLayout.of(raw);
        this.self = self;
        this.container = Types.isContainer(raw);
        boolean opaque = container && Types.isStock(raw) && !AllowedClasses.isShortListed(raw);
        if (!layout.detachable() || raw == Object.class || opaque) {
            throw new CodecException(raw.getName() + " cannot be rebuilt from its fields");
        }
        List<Member> members = new ArrayList<>(layout.members());
        if (raw.isRecord()) {
            RecordComponent[] components = raw.getRecordComponents();
            List<String> order =
                    Arrays.stream(components).map(RecordComponent::getName).toList();
            members.sort(Comparator.comparing(member -> order.indexOf(member.name())));
            this.canonical = constructor(
                    raw, Arrays.stream(components).map(RecordComponent::getType).toArray(Class[]::new));
        } else {
            this.canonical = null;
        }
        this.needsTrial = container || (canonical != null && !PlainConstructor.is(canonical));
        Map<Type, GenericType> variables = type.variables();
        this.fields = new Stored[members.size()];
        this.defaults = new Object[fields.length];
        for (int i = 0; i < fields.length; i++) {
            Member member = members.get(i);
            DeclaredType declared = self.sibling(GenericType.of(member.type(), variables));
            fields[i] = new Stored(DeclaredType.id(member.name()), member, declared);
            defaults[i] = member.zero();
        }
        if (Arrays.stream(fields).mapToInt(Stored::id).distinct().count() < fields.length) {
            throw new CodecException(raw.getName() + " has two fields whose names give the same id");
        }
        this.blank = blank(raw, members.isEmpty());
    }

    private static Supplier<Object> blank(Class<?> type, boolean stateless) {
        if (Types.isContainer(type) && !type.isRecord()) {
            // The JDK's part of a collection works only after its constructor has run.
            Constructor<?> constructor = constructor(type);
            return () -> construct(constructor);
        }
        // A Kotlin object, or a singleton in its style, is equal only to itself.
        Field instance = stateless ? ReflectionUtils.findField(type, "INSTANCE", type) : null;
        if (instance != null && Modifier.isStatic(instance.getModifiers()) && instance.trySetAccessible()) {
            return () -> Objects.requireNonNull(ReflectionUtils.getField(instance, null));
        }
        return () -> OBJENESIS.newInstance(type);
    }

    static Constructor<?> constructor(Class<?> type, Class<?>... parameters) {
        try {
            return ReflectionUtils.accessibleConstructor(type, parameters);
        } catch (NoSuchMethodException e) {
            throw new CodecException(type.getName() + " needs a constructor without parameters", e);
        }
    }

    static Object construct(Constructor<?> constructor, @Nullable Object... arguments) {
        try {
            return constructor.newInstance(arguments);
        } catch (ReflectiveOperationException e) {
            throw CodecException.of(constructor.getDeclaringClass(), e);
        }
    }

    /** Whether an instance can exist before its fields are read, so that they can refer to it. A record cannot. */
    boolean isMadeFirst() {
        return canonical == null;
    }

    @Override
    public void write(ResultWriter out, Object value) {
        if (needsTrial) {
            out.needsTrial();
        }
        out.bytes().unsigned(fields.length);
        for (Stored field : fields) {
            out.bytes().fixed(field.id, 4);
            try {
                out.value(field.declared, field.member.get(value));
            } catch (CodecException refusal) {
                throw refusal.under("." + field.member.name());
            }
        }
        if (container && canonical == null) {
            out.bytes().tag(CollectionKind.order(value));
            out.elements(self, value);
        }
    }

    @Override
    public Object read(ResultReader in) {
        if (canonical != null) {
            int number = in.objects().begin(null);
            @Nullable Object[] values = readFields(in);
            Object madeOnCycle = in.objects().get(number);
            in.objects().end(number);
            return madeOnCycle != null ? madeOnCycle : construct(canonical, values);
        }
        Object instance = blank.get();
        int number = in.objects().begin(instance);
        @Nullable Object[] values = readFields(in);
        if (container) {
            if (in.bytes().tag() != CollectionKind.order(instance)) {
                throw self.changed();
            }
            in.fill(self, instance);
        }
        for (int i = 0; i < fields.length; i++) {
            fields[i].member.setter().accept(instance, values[i]);
        }
        in.objects().end(number);
        return instance;
    }

    private @Nullable Object[] readFields(ResultReader in) {
        @Nullable Object[] values = defaults.clone();
        long count = in.bytes().unsigned();
        for (int position = 0; position < count; position++) {
            int index = indexOf((int) in.bytes().fixed(4), position);
            if (index >= 0) {
                try {
                    values[index] = in.value(fields[index].declared);
                } catch (CodecException refusal) {
                    throw refusal.under("." + fields[index].member.name());
                }
            } else if (!in.bytes().skip(ResultTag.NULL)) {
                // The field may have been renamed, and its value would then silently come back as null.
                throw new CodecException(
                        "a stored field is not in " + self.raw().getName());
            }
        }
        return values;
    }

    private int indexOf(int id, int likely) {
        for (int i = 0; i < fields.length; i++) {
            int index = (likely + i) % fields.length;
            if (fields[index].id == id) {
                return index;
            }
        }
        return -1;
    }
}
