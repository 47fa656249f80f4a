package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.Types;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The instances of a class that constants hold, such as {@code Status.PAID}. They are stored by the constant's name where
 * a copy would fail the caller's comparison: if the class has no {@code equals}, or is a library's value, since libraries
 * compare their own constants by identity.
 */
final class NamedInstances {

    private final IdentityHashMap<Object, String> names = new IdentityHashMap<>();
    private final Map<String, Object> instances = new HashMap<>();

    private NamedInstances() {}

    /** Null if the class has none, or if a copy is as good. */
    static @Nullable NamedInstances of(Class<?> type) {
        boolean hasEquals = ClassUtils.getMethod(type, "equals", Object.class).getDeclaringClass() != Object.class;
        if (Types.isJdk(type) || Types.isContainer(type) || (hasEquals && !AllowedClasses.isShortListed(type))) {
            return null;
        }
        NamedInstances found = new NamedInstances();
        for (Class<?> holder : holders(type)) {
            for (Field field : holder.getDeclaredFields()) {
                int modifiers = field.getModifiers();
                if (Modifier.isStatic(modifiers)
                        && Modifier.isFinal(modifiers)
                        && field.getType().isAssignableFrom(type)
                        && field.trySetAccessible()) {
                    found.add(field.getName(), ReflectionUtils.getField(field, null), type);
                }
            }
        }
        return found.names.isEmpty() ? null : found;
    }

    /** The class, its supertypes, and the classes that any of them is nested in. */
    private static Set<Class<?>> holders(Class<?> type) {
        Set<Class<?>> holders = new LinkedHashSet<>();
        List<@Nullable Class<?>> next = new ArrayList<>(List.of(type));
        while (!next.isEmpty()) {
            Class<?> holder = next.remove(0);
            if (holder != null && !Types.isJdk(holder) && holders.add(holder)) {
                next.add(holder.getSuperclass());
                next.addAll(List.of(holder.getInterfaces()));
                next.add(holder.getEnclosingClass());
            }
        }
        return holders;
    }

    private void add(String name, @Nullable Object instance, Class<?> type) {
        if (instance != null && instance.getClass() == type) {
            String unique = name;
            while (instances.putIfAbsent(unique, instance) != null) {
                unique += "'";
            }
            names.putIfAbsent(instance, unique);
        }
    }

    @Nullable
    String nameOf(Object value) {
        return names.get(value);
    }

    @Nullable
    Object named(String name) {
        return instances.get(name);
    }
}
