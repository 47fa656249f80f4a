package dev.forge.idempotent.key;

import static org.springframework.core.ResolvableType.NONE;

import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpAnd;
import org.springframework.expression.spel.ast.OperatorInstanceof;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Follows an expression's paths through the declared types, to find a property, method or type that cannot be there.
 * {@code NONE} stands for a type that is not known, on which anything goes.
 */
final class DeclaredTypes {

    private final String attribute;
    private final BeanFactory beans;
    private final EvaluationContext context;
    private final Set<String> undeclared = new HashSet<>();

    DeclaredTypes(String attribute, BeanFactory beans, EvaluationContext context) {
        this.attribute = attribute;
        this.beans = beans;
        this.context = context;
    }

    /** Checks a whole expression, and gives the names in it that only a subclass of a declared type could have. */
    Set<String> check(SpelNode root, Map<String, ResolvableType> variables) {
        typeOf(root, variables);
        return Set.copyOf(undeclared);
    }

    private ResolvableType typeOf(SpelNode node, Map<String, ResolvableType> variables) {
        if (node instanceof VariableReference) {
            return variables.getOrDefault(node.toStringAST().substring(1), NONE);
        }
        if (node instanceof BeanReference bean) {
            return ResolvableType.forType(beans.getType(nameOf(bean), false));
        }
        if (node instanceof TypeReference) {
            return ResolvableType.forClassWithGenerics(Class.class, named(node));
        }
        if (node instanceof CompoundExpression) {
            ResolvableType type = typeOf(node.getChild(0), variables);
            for (int i = 1; i < node.getChildCount(); i++) {
                type = step(type, node.getChild(i), variables);
            }
            return type;
        }
        return step(variables.getOrDefault("this", NONE), node, variables);
    }

    /** The type of a node that is applied to a value of the given type. */
    private ResolvableType step(ResolvableType on, SpelNode node, Map<String, ResolvableType> variables) {
        Map<String, ResolvableType> inside = new HashMap<>(variables);
        ResolvableType element =
                on.isArray() ? on.getComponentType() : on.as(Iterable.class).getGeneric();
        if (node instanceof Selection || node instanceof Projection) {
            inside.put("this", element);
        } else if (node instanceof Indexer || node instanceof InlineMap) {
            inside.remove("this");
        }
        for (int i = 0; i < node.getChildCount(); i++) {
            boolean tested = i == 1 && (node instanceof OpAnd || node instanceof Ternary);
            typeOf(node.getChild(i), tested ? narrowed(node.getChild(0), inside) : inside);
        }
        if (node instanceof Indexer) {
            return on.asMap().equals(NONE) ? element : on.asMap().getGeneric(1);
        }
        if (node instanceof Selection) {
            return node.toStringAST().matches("(?s)(\\?\\.)?[$^].*") ? element : NONE;
        }
        // From Spring 7, ?. looks inside an Optional.
        if (on.toClass() == Optional.class && isNullSafe(node)) {
            return NONE;
        }
        if (node instanceof PropertyOrFieldReference property) {
            return property(on, property);
        }
        return node instanceof MethodReference method ? method(on, method) : NONE;
    }

    private static boolean isNullSafe(SpelNode node) {
        return (node instanceof PropertyOrFieldReference property && property.isNullSafe())
                || (node instanceof MethodReference method && method.isNullSafe());
    }

    /** A reference has no getter for its name before Spring 6.2. Its text is {@code @name} or {@code @'dotted.name'}. */
    static String nameOf(BeanReference bean) {
        return bean.toStringAST().replaceFirst("^@?'?(.*?)'?$", "$1");
    }

    /** The variables as they are where a condition such as {@code #result instanceof T(Reply)} holds. */
    private Map<String, ResolvableType> narrowed(SpelNode condition, Map<String, ResolvableType> variables) {
        if (condition instanceof OpAnd) {
            return narrowed(condition.getChild(1), narrowed(condition.getChild(0), variables));
        }
        Map<String, ResolvableType> narrowed = new HashMap<>(variables);
        if (condition instanceof OperatorInstanceof
                && condition.getChild(0) instanceof VariableReference variable
                && condition.getChild(1) instanceof TypeReference type) {
            narrowed.put(variable.toStringAST().substring(1), ResolvableType.forClass(named(type)));
        }
        return narrowed;
    }

    private ResolvableType property(ResolvableType on, PropertyOrFieldReference property) {
        String name = property.getName();
        if (!on.asMap().equals(NONE)) {
            return on.asMap().getGeneric(1);
        }
        if (on.isArray() && name.equals("length")) {
            return NONE;
        }
        String suffix = StringUtils.capitalize(name);
        List<String> getters = List.of(name, "get" + suffix, "is" + suffix, "get" + name, "is" + name);
        // Kotlin ends the name of a getter of a value class with a hyphen and a hash.
        return member(
                on,
                "property",
                name,
                member -> member instanceof Method getter
                        ? getter.getParameterCount() == 0
                                && getters.contains(getter.getName().split("-", 2)[0])
                        : member.getName().equals(name));
    }

    private ResolvableType method(ResolvableType on, MethodReference call) {
        int arguments = call.getChildCount();
        return member(
                on,
                "method",
                call.getName(),
                member -> member instanceof Method method
                        && method.getName().equals(call.getName())
                        && (method.isVarArgs() || method.getParameterCount() == arguments));
    }

    private ResolvableType member(ResolvableType on, String kind, String name, Predicate<Member> fits) {
        Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(on.toClass());
        // On a class, SpEL also finds that class's static members.
        Class<?> statics = type == Class.class ? on.getGeneric().toClass() : type;
        List<Member> found = Stream.of(type, statics, Object.class)
                .flatMap(DeclaredTypes::membersOf)
                .filter(fits)
                .toList();
        if (!found.isEmpty() || statics == Object.class || type == Void.class) {
            List<ResolvableType> values = found.stream()
                    .filter(member -> !member.isSynthetic())
                    .map(member -> valueOf(member, on))
                    .distinct()
                    .toList();
            return values.size() == 1 ? values.get(0) : NONE;
        }
        if (!mayHave(type, fits)) {
            throw new IllegalArgumentException(attribute + " reads the " + kind + " '" + name + "' of "
                    + statics.getTypeName() + ", which has no such public " + kind + ". Correct the name"
                    + (kind.equals("method") ? " or the arguments." : ", or add a getter."));
        }
        // A method that one kind of JSON node lacks is a fault in that message's data, and not in the expression.
        if (kind.equals("property") || !JsonTrees.isNode(type)) {
            undeclared.add(name);
        }
        return NONE;
    }

    /** Whether a value that is declared as this type can have the member. */
    private static boolean mayHave(Class<?> type, Predicate<Member> fits) {
        if (type.isSealed()) {
            return Stream.of(type.getPermittedSubclasses())
                    .anyMatch(subtype -> Map.class.isAssignableFrom(subtype)
                            || membersOf(subtype).anyMatch(fits)
                            || mayHave(subtype, fits));
        }
        return !Modifier.isFinal(type.getModifiers());
    }

    private static Stream<Member> membersOf(Class<?> type) {
        return Stream.concat(Stream.of(type.getMethods()), Stream.of(type.getFields()));
    }

    private static ResolvableType valueOf(Member member, ResolvableType on) {
        if (member instanceof Method method && method.getTypeParameters().length > 0) {
            return NONE;
        }
        Type type = member instanceof Method method ? method.getGenericReturnType() : ((Field) member).getGenericType();
        return Expression.declared(type, on.as(member.getDeclaringClass()));
    }

    private Class<?> named(SpelNode type) {
        try {
            return (Class<?>) Objects.requireNonNull(type.getValue(new ExpressionState(context)));
        } catch (EvaluationException e) {
            throw new IllegalArgumentException(
                    attribute + " names " + type.toStringAST() + ", which is no class. Write its full name.", e);
        }
    }
}
