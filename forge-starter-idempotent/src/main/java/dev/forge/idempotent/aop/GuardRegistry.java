package dev.forge.idempotent.aop;

import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.spi.Integration.Guard;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodClassKey;

/** Builds each method's guard once: the switch, then the integrations, then the call. */
public final class GuardRegistry {

    private static final Guard UNGUARDED = (invocation, entry) -> invocation.proceed();

    private record Built(MethodGuard method, Guard guard) {}

    private final DeclarationSource declarations;
    private final AnnotationParser parser;
    private final List<Integration> integrations;
    private final GlobalSwitch globalSwitch;
    private final Map<Declaration, Built> built = new ConcurrentHashMap<>();
    private final Map<MethodClassKey, Guard> byInvokedMethod = new ConcurrentHashMap<>();

    public GuardRegistry(
            DeclarationSource declarations,
            AnnotationParser parser,
            List<Integration> integrations,
            GlobalSwitch globalSwitch) {
        this.declarations = declarations;
        this.parser = parser;
        this.integrations = integrations;
        this.globalSwitch = globalSwitch;
    }

    /** The operations of the guarded methods. */
    public List<Operation> operations() {
        return built.values().stream().map(each -> each.method().operation).toList();
    }

    /** The guarded methods of one operation. */
    List<MethodGuard> named(String operation) {
        return built.values().stream()
                .map(Built::method)
                .filter(method -> method.name().equals(operation))
                .toList();
    }

    Guard of(Method invoked, Class<?> targetClass) {
        MethodClassKey key = new MethodClassKey(invoked, targetClass);
        Guard guard = byInvokedMethod.get(key);
        if (guard == null) {
            Declaration declaration = declarations.find(invoked, targetClass);
            guard = declaration == null ? UNGUARDED : of(declaration);
            byInvokedMethod.put(key, guard);
        }
        return guard;
    }

    /** Checks a method whose bean is yet to be made. Integrations are not asked, since they would look for its listener container. */
    void checkAhead(Declaration declaration) {
        if (!isLeftAlone(declaration)) {
            orFault(declaration, ahead -> parser.parse(ahead, answerType(ahead), globalSwitch));
        }
    }

    /** Building can create beans, which come here too, so it cannot happen inside the map's lock. */
    Guard of(Declaration declaration) {
        if (isLeftAlone(declaration)) {
            return UNGUARDED;
        }
        Built known = built.get(declaration);
        if (known == null) {
            known = orFault(declaration, this::build);
            built.put(declaration, known);
        }
        return known.guard();
    }

    private boolean isLeftAlone(Declaration declaration) {
        return declaration.implicit()
                && integrations.stream().anyMatch(integration -> integration.leavesAlone(declaration.method()));
    }

    private @Nullable Type answerType(Declaration declaration) {
        return integrations.stream()
                .flatMap(each -> Stream.ofNullable(each.answerType(declaration.method(), declaration.beanClass())))
                .findFirst()
                .orElse(null);
    }

    private static <T> T orFault(Declaration declaration, Function<Declaration, T> step) {
        try {
            return step.apply(declaration);
        } catch (IllegalArgumentException e) {
            throw declaration.fault(String.valueOf(e.getMessage()), e);
        }
    }

    private Built build(Declaration declaration) {
        MethodGuard method = parser.parse(declaration, answerType(declaration), globalSwitch);
        Guard chain = method;
        for (Integration integration : integrations) {
            chain = integration.adapt(method, chain);
        }
        AnnotationParser.refuseIf(
                method.readsItem() && !method.isBatch(),
                "#item is known on batch listeners alone. Use a parameter, or IdempotentTemplate.executeEach.");
        if (Boolean.TRUE.equals(parser.flag("enabled", declaration.annotation().enabled()))) {
            globalSwitch.noteForcedOn();
        }
        Guard guard = chain;
        return new Built(
                method,
                (invocation, entry) ->
                        method.guards(invocation) ? guard.invoke(invocation, entry) : invocation.proceed());
    }
}
