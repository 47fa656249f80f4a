package dev.forge.idempotent.messaging;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.messaging.handler.HandlerMethod;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the methods that a container's listener calls. Spring Kafka, AMQP and JMS wrap an annotated method in adapters
 * of the same build, with no getter that leads back to it.
 */
final class ListenerAdapters {

    /** How the methods of the brokers' listener interfaces begin. */
    static final String ON_MESSAGE = "onMessage";

    /** The private fields that lead from an adapter to its methods. */
    private static final List<String> FIELDS =
            List.of("handlerMethod", "handlerAdapter", "invokerHandlerMethod", "delegatingHandler", "handlers");

    private ListenerAdapters() {}

    /** An adapter's handler methods, or any other listener's own. */
    static List<HandlerMethod> methodsBehind(Object listener) {
        List<HandlerMethod> handlers = handlersIn(listener).toList();
        if (!handlers.isEmpty()) {
            return handlers;
        }
        if (isAdapter(listener.getClass())) {
            throw new IllegalStateException(
                    PrivateFields.unsupported(listener.getClass(), "no handler method that can be found"));
        }
        return Arrays.stream(AopProxyUtils.ultimateTargetClass(listener).getMethods())
                .filter(method -> method.getName().startsWith(ON_MESSAGE))
                .map(method -> new HandlerMethod(listener, method))
                .toList();
    }

    /** Each of the libraries has a class of this name. */
    private static boolean isAdapter(@Nullable Class<?> type) {
        return type != null
                && (type.getSimpleName().equals("MessagingMessageListenerAdapter") || isAdapter(type.getSuperclass()));
    }

    private static Stream<HandlerMethod> handlersIn(@Nullable Object holder) {
        if (holder instanceof HandlerMethod handler) {
            return Stream.of(handler);
        }
        if (holder instanceof Collection<?> several) {
            return several.stream().flatMap(ListenerAdapters::handlersIn);
        }
        if (holder == null || AopUtils.isAopProxy(holder)) {
            return Stream.empty();
        }
        return FIELDS.stream()
                .map(name -> ReflectionUtils.findField(holder.getClass(), name))
                .filter(field ->
                        field != null && field.getDeclaringClass().getName().startsWith("org.springframework."))
                .flatMap(field -> handlersIn(PrivateFields.read(holder, field.getName())));
    }
}
