package dev.forge.idempotent.codec;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.ClassUtils;

/**
 * A generic type with no variables left. Unlike Spring's {@code ResolvableType} it forgets where it
 * came from, so a recursive class has a finite number of them.
 *
 * @param arguments the type arguments (none if raw), or an array's component type
 */
record Declared(Class<?> raw, List<Declared> arguments) {

    static final Declared OBJECT = new Declared(Object.class, List.of());

    static Declared of(Type type, Map<Type, Declared> variables) {
        if (type instanceof ParameterizedType generic) {
            return new Declared(
                    (Class<?>) generic.getRawType(),
                    Arrays.stream(generic.getActualTypeArguments())
                            .map(t -> of(t, variables))
                            .toList());
        }
        if (type instanceof GenericArrayType array) {
            Declared component = of(array.getGenericComponentType(), variables);
            return new Declared(component.raw.arrayType(), List.of(component));
        }
        if (type instanceof WildcardType wildcard) {
            return of(wildcard.getUpperBounds()[0], variables);
        }
        if (type instanceof TypeVariable<?> variable) {
            Declared value = variables.getOrDefault(variable, OBJECT);
            Type bound = variable.getBounds()[0];
            // A bound may mention its own variable, so only its class is used.
            return value.equals(OBJECT)
                    ? of(bound instanceof ParameterizedType p ? p.getRawType() : bound, variables)
                    : value;
        }
        if (type instanceof Class<?> raw) {
            return new Declared(raw, raw.isArray() ? List.of(of(raw.getComponentType(), variables)) : List.of());
        }
        return OBJECT;
    }

    Class<?> boxed() {
        return ClassUtils.resolvePrimitiveIfNecessary(raw);
    }

    /** The values of the type variables of this class and all its supertypes. */
    Map<Type, Declared> variables() {
        Map<Type, Declared> variables = new HashMap<>();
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
    Declared argument(Class<?> supertype, int index) {
        return variables().getOrDefault(supertype.getTypeParameters()[index], OBJECT);
    }

    /** This type and, if it is sealed, all that it permits, with their type arguments inferred. */
    List<Declared> withPermitted() {
        List<Declared> all = new ArrayList<>(List.of(this));
        if (raw.isSealed() && !raw.isEnum()) {
            for (Class<?> permitted : raw.getPermittedSubclasses()) {
                Map<Type, Declared> inferred = new HashMap<>();
                parents(permitted).forEach(parent -> infer(parent, inferred));
                List<Declared> own = Arrays.stream(permitted.getTypeParameters())
                        .map(v -> of(v, inferred))
                        .toList();
                all.addAll(new Declared(permitted, own).withPermitted());
            }
        }
        return all;
    }

    private void infer(Type pattern, Map<Type, Declared> inferred) {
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
