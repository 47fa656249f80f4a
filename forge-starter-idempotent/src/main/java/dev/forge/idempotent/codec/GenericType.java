package dev.forge.idempotent.codec;

import dev.forge.idempotent.codec.value.Types;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.util.ClassUtils;

/**
 * A generic type with no variables left. Unlike Spring's {@code ResolvableType} it forgets where it
 * came from, so a recursive class has a finite number of them.
 *
 * @param arguments the type arguments (none if raw), or an array's component type
 */
record GenericType(Class<?> raw, List<GenericType> arguments) {

    static final GenericType OBJECT = new GenericType(Object.class, List.of());

    static GenericType of(Type type, Map<Type, GenericType> variables) {
        if (type instanceof ParameterizedType generic) {
            return new GenericType(
                    (Class<?>) generic.getRawType(),
                    Arrays.stream(generic.getActualTypeArguments())
                            .map(t -> of(t, variables))
                            .toList());
        }
        if (type instanceof GenericArrayType array) {
            GenericType component = of(array.getGenericComponentType(), variables);
            return new GenericType(component.raw.arrayType(), List.of(component));
        }
        if (type instanceof WildcardType wildcard) {
            return of(wildcard.getUpperBounds()[0], variables);
        }
        if (type instanceof TypeVariable<?> variable) {
            GenericType value = variables.getOrDefault(variable, OBJECT);
            Type bound = variable.getBounds()[0];
            // A bound may mention its own variable, so only its class is used.
            return value.equals(OBJECT)
                    ? of(bound instanceof ParameterizedType p ? p.getRawType() : bound, variables)
                    : value;
        }
        if (type instanceof Class<?> raw) {
            return new GenericType(raw, raw.isArray() ? List.of(of(raw.getComponentType(), variables)) : List.of());
        }
        return OBJECT;
    }

    Class<?> boxed() {
        return ClassUtils.resolvePrimitiveIfNecessary(raw);
    }

    /** The values of the type variables of this class and all its supertypes. */
    Map<Type, GenericType> variables() {
        Map<Type, GenericType> variables = new HashMap<>();
        TypeVariable<?>[] own = raw.getTypeParameters();
        for (int i = 0; i < Math.min(own.length, arguments.size()); i++) {
            variables.put(own[i], arguments.get(i));
        }
        for (Type parent : parents(raw)) {
            of(parent, variables).variables().forEach(variables::putIfAbsent);
        }
        return variables;
    }

    /** A type argument of a supertype, or {@code Object} if this type does not tell. */
    GenericType argument(Class<?> supertype, int index) {
        return variables().getOrDefault(supertype.getTypeParameters()[index], OBJECT);
    }

    /** This type and, if it is sealed, all that it permits, with their type arguments inferred. */
    List<GenericType> withPermitted() {
        List<GenericType> all = new ArrayList<>(List.of(this));
        if (raw.isSealed() && !raw.isEnum()) {
            for (Class<?> permitted : raw.getPermittedSubclasses()) {
                all.addAll(narrowedTo(permitted).withPermitted());
            }
        }
        return all;
    }

    /** A subtype, with the type arguments that follow from this one's. */
    GenericType narrowedTo(Class<?> subtype) {
        if (subtype == raw) {
            return this;
        }
        if (subtype.getTypeParameters().length == 0) {
            return of(subtype, Map.of());
        }
        Map<Type, GenericType> inferred = new HashMap<>();
        for (Type parent : parents(subtype)) {
            Class<?> parentClass = of(parent, Map.of()).raw;
            if (raw.isAssignableFrom(parentClass)) {
                narrowedTo(parentClass).infer(parent, inferred);
            }
        }
        return new GenericType(
                subtype,
                Arrays.stream(subtype.getTypeParameters())
                        .map(variable -> of(variable, inferred))
                        .toList());
    }

    /** The classes that this type declares: itself, its arguments, what it permits, their fields' types, and so on. */
    Set<Class<?>> reachable() {
        Set<Class<?>> found = new HashSet<>();
        reach(found);
        return found;
    }

    private void reach(Set<Class<?>> found) {
        arguments.forEach(argument -> argument.reach(found));
        if (found.add(raw) && !Types.isJdk(raw)) {
            withPermitted().forEach(permitted -> permitted.reach(found));
            parents(raw).forEach(parent -> of(parent, Map.of()).reach(found));
            for (Field field : raw.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    of(field.getGenericType(), Map.of()).reach(found);
                }
            }
        }
    }

    private void infer(Type pattern, Map<Type, GenericType> inferred) {
        if (pattern instanceof TypeVariable<?>) {
            inferred.put(pattern, this);
        } else if (pattern instanceof ParameterizedType generic
                && generic.getRawType().equals(raw)) {
            for (int i = 0; i < arguments.size(); i++) {
                arguments.get(i).infer(generic.getActualTypeArguments()[i], inferred);
            }
        }
    }

    private static List<Type> parents(Class<?> type) {
        List<Type> parents = new ArrayList<>(List.of(type.getGenericInterfaces()));
        if (type.getGenericSuperclass() != null) {
            parents.add(type.getGenericSuperclass());
        }
        return parents;
    }
}
