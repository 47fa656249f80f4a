package dev.forge.idempotent.aop;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentKeyGenerator;
import dev.forge.idempotent.key.Arguments;
import dev.forge.idempotent.key.Expression;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.spi.SetUpFault;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;

/** Reads a call's business key and fingerprint from its arguments, as the annotation says. */
final class MethodInputs {

    private static final String ITEM = "item";
    private static final String HEADER = "org.springframework.messaging.handler.annotation.Header";
    private static final String NONE = "none";

    private final Method method;
    final Arguments counted;
    private final @Nullable Expression key;
    private final @Nullable IdempotentKeyGenerator generator;
    private final @Nullable Expression fingerprint;
    private final @Nullable Expression condition;
    private final boolean hasFingerprint;
    private final boolean readsItem;

    MethodInputs(Declaration declaration, Type resultType, BeanFactory beans) {
        Idempotent annotation = declaration.annotation();
        method = declaration.method();
        counted = new Arguments(method);
        Map<String, Integer> variables = variables(method);
        String label = declaration.label();
        key = annotation.key().isEmpty() ? null : new Expression("key", annotation.key(), label, variables, beans);
        generator = annotation.keyGenerator().isEmpty() ? null : generator(annotation.keyGenerator(), beans);
        hasFingerprint = !annotation.fingerprint().equals(NONE);
        fingerprint = !hasFingerprint || annotation.fingerprint().isEmpty()
                ? null
                : new Expression("fingerprint", annotation.fingerprint(), label, variables, beans);
        condition = annotation.condition().isEmpty()
                ? null
                : new Expression("condition", annotation.condition(), label, variables, beans);
        List<ResolvableType> declared = types(method, declaration.beanType());
        Map<String, ResolvableType> types = new HashMap<>();
        variables.forEach((name, position) -> types.put(name, declared.get(position)));
        Stream.of(key, fingerprint, condition)
                .filter(Objects::nonNull)
                .forEach(expression -> expression.checkTypes(types));
        checkUnless(declaration, resultType, beans);
        int item = method.getParameterCount();
        AnnotationParser.refuseIf(
                condition != null && condition.reads(item),
                "condition is asked once for a call, so it cannot read #item. Use a parameter.");
        readsItem = (key != null && key.reads(item)) || (fingerprint != null && fingerprint.reads(item));
    }

    boolean readsItem() {
        return readsItem;
    }

    /** Whether the call is to be guarded. As for {@code @Cacheable}, null is false. */
    boolean meetsCondition(@Nullable Object[] arguments) {
        Object answer = condition == null ? true : condition.evaluateOrRefuse(arguments);
        if (answer != null && !(answer instanceof Boolean)) {
            throw SetUpFault.mark(ErrorCode.KEY_INVALID.exception("The condition of " + method.getName() + " gives a "
                    + answer.getClass().getSimpleName() + ". Make it true or false."));
        }
        return Boolean.TRUE.equals(answer);
    }

    KeyInputs of(@Nullable Object[] arguments, @Nullable Object item) {
        @Nullable Object[] values = readsItem ? Arrays.copyOf(arguments, arguments.length + 1) : arguments;
        if (readsItem) {
            values[arguments.length] = item;
        }
        return new KeyInputs() {
            /** It is asked for again for the call's former keys, and a generator is to run once. */
            private @Nullable Object businessKey;

            @Override
            public boolean hasBusinessKey() {
                return key != null || generator != null;
            }

            @Override
            public @Nullable Object businessKey() {
                if (businessKey == null) {
                    businessKey = generator != null
                            ? generator.generate(method, arguments)
                            : key == null ? null : key.evaluateOrRefuse(values);
                }
                return businessKey;
            }

            @Override
            public @Nullable Object arguments() {
                return counted.select(arguments);
            }

            @Override
            public boolean hasFingerprint() {
                return hasFingerprint;
            }

            @Override
            public boolean hasOwnFingerprint() {
                return fingerprint != null;
            }

            @Override
            public @Nullable Object ownFingerprint() {
                return fingerprint == null ? null : fingerprint.evaluateOrRefuse(values);
            }
        };
    }

    private static Map<String, Integer> variables(Method method) {
        String[] names = new DefaultParameterNameDiscoverer().getParameterNames(method);
        Map<String, Integer> variables = new HashMap<>();
        for (int i = 0; i < method.getParameterCount(); i++) {
            variables.putIfAbsent("p" + i, i);
            variables.putIfAbsent("a" + i, i);
            if (names != null && i < names.length) {
                variables.put(names[i], i);
            }
        }
        if (Arrays.stream(method.getParameterTypes()).anyMatch(Iterable.class::isAssignableFrom)) {
            variables.putIfAbsent(ITEM, method.getParameterCount());
        }
        return variables;
    }

    /** Only a method's own {@code unless} is checked against its type. That of a class serves methods of many types. */
    private static void checkUnless(Declaration declaration, Type result, BeanFactory beans) {
        Expression unless =
                AnnotationParser.unless("unless", declaration.annotation().unless(), beans);
        if (unless != null && !declaration.implicit()) {
            unless.checkTypes(Map.of("result", Expression.declared(result, ResolvableType.NONE)));
        }
    }

    /** The types of the parameters, and then that of a batch's item. Lists of headers come beside the batch's own. */
    private static List<ResolvableType> types(Method method, ResolvableType beanType) {
        ResolvableType owner = beanType.as(method.getDeclaringClass());
        List<ResolvableType> types = new ArrayList<>();
        List<ResolvableType> items = new ArrayList<>();
        for (Parameter parameter : method.getParameters()) {
            ResolvableType type = Expression.declared(parameter.getParameterizedType(), owner);
            types.add(type);
            if (Iterable.class.isAssignableFrom(parameter.getType())
                    && !MergedAnnotations.from(parameter).isPresent(HEADER)) {
                items.add(type.as(Iterable.class).getGeneric());
            }
        }
        types.add(items.size() == 1 ? items.get(0) : ResolvableType.NONE);
        return types;
    }

    private static IdempotentKeyGenerator generator(String name, BeanFactory beans) {
        try {
            return beans.getBean(name, IdempotentKeyGenerator.class);
        } catch (BeansException e) {
            throw new IllegalArgumentException(
                    "keyGenerator names '" + name + "'. Declare an IdempotentKeyGenerator bean of that name.", e);
        }
    }
}
