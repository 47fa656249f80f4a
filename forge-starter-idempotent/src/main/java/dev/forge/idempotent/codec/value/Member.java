package dev.forge.idempotent.codec.value;

import dev.forge.idempotent.IdempotentIgnore;
import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.Date;
import java.util.EventObject;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * One part of an object's state: a field, or what a parent class of the JDK holds.
 *
 * @param name no other member of the class has it
 * @param onlyDescribed whether no method but {@code hashCode} and {@code toString} computes it
 */
public record Member(
        String name,
        Class<?> raw,
        Type type,
        Role role,
        boolean onlyDescribed,
        Function<Object, @Nullable Object> getter,
        BiConsumer<Object, @Nullable Object> setter) {

    /** What a member is to the hash. A result keeps them all. */
    public enum Role {
        DATA,
        /** A collection that is empty, and not null, until someone sets it. */
        STARTS_EMPTY,
        IGNORED,
        /** Differs between equal values: a cache, or the time at which an event was made. */
        INCIDENTAL,
        /** A library's field that may be a cache or data. */
        UNCLEAR
    }

    /** Libraries that mark their caches {@code transient}. In an application such a field may be a password. */
    private static final List<String> VALUE_LIBRARIES = List.of(
            "cn.hutool.",
            "com.google.common.",
            "com.ibm.icu.",
            "io.vavr.",
            "org.apache.commons.",
            "org.eclipse.collections.",
            "org.javamoney.",
            "org.joda.",
            "org.threeten.");

    static Member of(String name, Field field, Class<?> owner, FieldWrites writes) {
        return new Member(
                name,
                field.getType(),
                field.getGenericType(),
                role(field, owner, writes),
                writes.isOnlyDescribed(field.getName()),
                target -> ReflectionUtils.getField(field, target),
                (target, value) -> ReflectionUtils.setField(field, target, value));
    }

    private static Role role(Field field, Class<?> owner, FieldWrites writes) {
        Class<?> declaring = field.getDeclaringClass();
        int modifiers = field.getModifiers();
        if (field.isAnnotationPresent(IdempotentIgnore.class)) {
            return Role.IGNORED;
        }
        if (declaring == ApplicationEvent.class || (writes.isMemo(field.getName()) && isHidden(field))) {
            return Role.INCIDENTAL;
        }
        if (Modifier.isTransient(modifiers)
                && !Modifier.isFinal(modifiers)
                && VALUE_LIBRARIES.stream().anyMatch(declaring.getName()::startsWith)) {
            return survivesWithoutTransients(owner) ? Role.INCIDENTAL : Role.UNCLEAR;
        }
        return Types.isContainer(field.getType()) && writes.startsFilled(field.getName())
                ? Role.STARTS_EMPTY
                : Role.DATA;
    }

    /** False if a subclass or a JSON mapper can set the field, which an annotation may ask for. */
    private static boolean isHidden(Field field) {
        int modifiers = field.getModifiers();
        return (Modifier.isPrivate(modifiers) || (Modifier.isTransient(modifiers) && !Modifier.isPublic(modifiers)))
                && Arrays.stream(field.getAnnotations())
                        .map(annotation -> annotation.annotationType().getSimpleName())
                        .allMatch(name -> name.matches(".*(Ignore|Transient|Null|Lazy).*"));
    }

    private static boolean survivesWithoutTransients(Class<?> type) {
        return Serializable.class.isAssignableFrom(type)
                && Arrays.stream(ReflectionUtils.getAllDeclaredMethods(type))
                        .noneMatch(method -> method.getName().matches("write(Object|Replace|External)"));
    }

    /** What a class holds through its parent in the JDK, or null if that cannot be told. */
    static @Nullable Member inheritedBy(Class<?> child) {
        Class<?> parent = child.getSuperclass();
        if (parent == EventObject.class) {
            return new Member(
                    parent.getName(), Object.class, Object.class, Role.DATA, false, Member::source, (event, to) -> {
                        throw new CodecException("an event cannot be given its source again");
                    });
        }
        return parent != null && Date.class.isAssignableFrom(parent)
                ? new Member(
                        parent.getName(), Instant.class, Instant.class, Role.DATA, false, Member::time, setTime(child))
                : null;
    }

    /** A source that is a bean counts by its class. Any other is the event's data, as in {@code super(order)}. */
    private static Object source(Object event) {
        Object source = ((EventObject) event).getSource();
        return source instanceof ApplicationEventPublisher || (source != null && Types.isComponent(source.getClass()))
                ? ClassUtils.getUserClass(source)
                : source;
    }

    @SuppressWarnings("JavaUtilDate")
    private static Instant time(Object date) {
        return date instanceof Timestamp exact ? exact.toInstant() : Instant.ofEpochMilli(((Date) date).getTime());
    }

    /** Calls the JDK's own {@code setTime}, because that of an immutable subclass throws. */
    private static BiConsumer<Object, @Nullable Object> setTime(Class<?> child) {
        return (date, value) -> {
            Instant time = (Instant) Objects.requireNonNull(value);
            try {
                MethodHandle setTime = MethodHandles.privateLookupIn(child, MethodHandles.lookup())
                        .findSpecial(
                                child.getSuperclass(), "setTime", MethodType.methodType(void.class, long.class), child);
                setTime.invoke(date, time.toEpochMilli());
            } catch (Throwable e) {
                throw new CodecException(child.getName() + " cannot be given its time again", e);
            }
            if (date instanceof Timestamp exact) {
                exact.setNanos(time.get(ChronoField.NANO_OF_SECOND));
            }
        };
    }

    /** What the member holds before it is set: null, zero or false. */
    public @Nullable Object zero() {
        return Array.get(Array.newInstance(raw, 1), 0);
    }

    public @Nullable Object get(Object owner) {
        return getter.apply(owner);
    }
}
