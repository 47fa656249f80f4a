package dev.forge.idempotent.aop;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentKeyGenerator;
import dev.forge.idempotent.key.Arguments;
import dev.forge.idempotent.key.Expression;
import dev.forge.idempotent.key.Inputs;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.DefaultParameterNameDiscoverer;

/** Reads a call's business key and fingerprint from its arguments, as the annotation says. */
final class MethodInputs {

    private static final String ITEM = "item";
    private static final String NONE = "none";

    private final Method method;
    private final Arguments counted;
    private final @Nullable Expression key;
    private final @Nullable IdempotentKeyGenerator generator;
    private final @Nullable Expression fingerprint;
    private final boolean hasFingerprint;
    private final boolean readsItem;

    MethodInputs(Declaration declaration, BeanFactory beans) {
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
        int item = method.getParameterCount();
        readsItem = (key != null && key.reads(item)) || (fingerprint != null && fingerprint.reads(item));
    }

    boolean readsItem() {
        return readsItem;
    }

    Inputs of(@Nullable Object[] arguments, @Nullable Object item) {
        @Nullable Object[] values = readsItem ? Arrays.copyOf(arguments, arguments.length + 1) : arguments;
        if (readsItem) {
            values[arguments.length] = item;
        }
        return new Inputs() {
            @Override
            public boolean hasBusinessKey() {
                return key != null || generator != null;
            }

            @Override
            public @Nullable Object businessKey() {
                if (generator != null) {
                    return generator.generate(method, arguments);
                }
                return key == null ? null : key.evaluateOrRefuse(values);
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

    private static IdempotentKeyGenerator generator(String name, BeanFactory beans) {
        try {
            return beans.getBean(name, IdempotentKeyGenerator.class);
        } catch (BeansException e) {
            throw new IllegalArgumentException(
                    "keyGenerator names '" + name + "'. Declare an IdempotentKeyGenerator bean of that name.", e);
        }
    }
}
