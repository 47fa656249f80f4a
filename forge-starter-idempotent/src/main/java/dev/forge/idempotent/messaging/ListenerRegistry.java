package dev.forge.idempotent.messaging;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import java.lang.reflect.AnnotatedElement;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.MethodClassKey;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.env.Environment;
import org.springframework.messaging.handler.HandlerMethod;

/** Tells a container's calls of a guarded method from other calls, and finds the guarded methods behind a container. */
final class ListenerRegistry implements Integration {

    /** The annotations of the brokers whose containers are hooked. */
    private static final Pattern ANNOTATIONS =
            Pattern.compile("org\\.springframework\\.(amqp|jms|kafka)\\..*\\.(\\w+Listeners?|DltHandler)");

    /** The names of the annotations for which Spring always gives a method a container. */
    private static final Pattern LISTENS = Pattern.compile("(Kafka|Rabbit|Jms)(Listeners?|Handler)$");

    private final Map<MethodClassKey, GuardedMethod> guarded = new ConcurrentHashMap<>();
    private final Set<MethodClassKey> matched = ConcurrentHashMap.newKeySet();
    private final Environment environment;
    private volatile boolean hookFailed;

    ListenerRegistry(Environment environment) {
        this.environment = environment;
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        boolean annotated = Stream.concat(annotationsOf(method.method()), annotationsOf(method.beanClass()))
                .anyMatch(ANNOTATIONS.asMatchPredicate());
        boolean listener = annotated || method.method().getName().startsWith(ListenerAdapters.ON_MESSAGE);
        if (!listener && !ListenerMethod.isFunction(method)) {
            return next;
        }
        if (listener && method.readsItem()) {
            method.takeAsBatch();
        }
        String enabled = environment.resolvePlaceholders(method.annotation().enabled());
        if (!enabled.strip().equalsIgnoreCase("false")) {
            guarded.put(new MethodClassKey(method.method(), method.beanClass()), method);
        }
        return (invocation, entry) -> {
            Delivery delivery = Delivery.current();
            ListenerMethod called = delivery == null ? null : delivery.callOf(method);
            if (delivery != null && called != null) {
                return delivery.handle(called, invocation);
            }
            if (hookFailed && delivery == null) {
                // With no hook a refusal would be an ordinary exception, for which a container may drop the message.
                return invocation.proceed();
            }
            if (method.readsItem()) {
                return method.refuse(
                        ErrorCode.KEY_MISSING.exception(method.label()
                                + " has a key for each #item of a container's batch, and none for a direct call."
                                + " Use IdempotentTemplate.executeEach."),
                        invocation);
            }
            return next.invoke(invocation, entry);
        };
    }

    private static Stream<String> annotationsOf(AnnotatedElement element) {
        return MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream()
                .map(annotation -> annotation.getType().getName());
    }

    /** The guarded methods that a container's listener calls: an adapter's handler methods, or its own. */
    List<ListenerMethod> behind(Object listener) {
        List<HandlerMethod> handlers = guarded.isEmpty() ? List.of() : ListenerAdapters.methodsBehind(listener);
        List<MethodClassKey> keys = handlers.stream()
                .map(handler -> {
                    Class<?> beanClass = AopProxyUtils.ultimateTargetClass(handler.getBean());
                    return new MethodClassKey(
                            AopUtils.getMostSpecificMethod(handler.getMethod(), beanClass), beanClass);
                })
                .distinct()
                .filter(guarded::containsKey)
                .toList();
        matched.addAll(keys);
        return keys.stream()
                .map(key -> new ListenerMethod(Objects.requireNonNull(guarded.get(key))))
                .toList();
    }

    /** The guarded functions of the beans of these classes. */
    List<ListenerMethod> functionsIn(Collection<Class<?>> beanClasses) {
        return guarded.values().stream()
                .filter(method -> beanClasses.contains(method.beanClass()) && ListenerMethod.isFunction(method))
                .map(ListenerMethod::new)
                .toList();
    }

    /**
     * Fails the start if a guarded method has one of a broker's annotations, and was found behind no container.
     *
     * @param containerType tells the broker, by its package
     */
    void checkMatched(Class<?> containerType) {
        String name = containerType.getName();
        String broker = name.substring(0, name.indexOf(".listener."));
        guarded.forEach((key, method) -> {
            boolean listens = annotationsOf(method.method())
                    .anyMatch(type -> type.startsWith(broker + ".annotation.")
                            && LISTENS.matcher(type).find());
            new ListenerMethod(method)
                    .refuseIf(
                            listens && !matched.contains(key),
                            "no container that can be guarded calls it. Use one of Spring's queue or topic containers"
                                    + " and leave its listener unwrapped, or move the annotation to a service method"
                                    + " with a key.");
        });
    }

    void noteFailedHook() {
        hookFailed = true;
    }
}
