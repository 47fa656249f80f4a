package dev.forge.idempotent.messaging;

import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.util.MimeType;

/**
 * A reply that is a {@code Message}, as it is stored. Replies often copy the headers of their request, among which are
 * the container's consumer, channel and counters. Those cannot be stored, and are left out.
 */
record StoredMessage<T extends @Nullable Object>(T payload, Map<String, Object> headers) implements Message<T> {

    private static final List<String> OF_CONTAINER =
            List.of("com.rabbitmq.", "java.util.concurrent.", "org.apache.", "org.springframework.");

    /** The type that replies of this type are stored as. */
    static Type typeOf(Type declared) {
        ResolvableType reply = ResolvableType.forType(declared);
        if (reply.toClass() == Message.class) {
            return ResolvableType.forClassWithGenerics(StoredMessage.class, reply.getGenerics())
                    .getType();
        }
        if (reply.toClass() == List.class && reply.getGeneric().toClass() == Message.class) {
            return ResolvableType.forClassWithGenerics(
                            List.class,
                            ResolvableType.forType(typeOf(reply.getGeneric().getType())))
                    .getType();
        }
        return declared;
    }

    static @Nullable Object of(@Nullable Object reply) {
        return mapped(reply, message -> {
            Map<String, Object> data = new LinkedHashMap<>();
            message.getHeaders().forEach((name, value) -> {
                if (value instanceof MimeType) {
                    data.put(name, value.toString());
                } else if (value != null && isData(value)) {
                    data.put(name, value);
                }
            });
            return new StoredMessage<>(message.getPayload(), data);
        });
    }

    static @Nullable Object restore(@Nullable Object stored) {
        return mapped(stored, message -> new GenericMessage<>(message.getPayload(), message.getHeaders()));
    }

    private static boolean isData(Object value) {
        return !Proxy.isProxyClass(value.getClass())
                && !value.getClass().getPackageName().startsWith(StoredMessage.class.getPackageName())
                && OF_CONTAINER.stream().noneMatch(value.getClass().getName()::startsWith);
    }

    private static @Nullable Object mapped(@Nullable Object reply, UnaryOperator<Message<?>> step) {
        if (reply instanceof List<?> several
                && !several.isEmpty()
                && several.stream().allMatch(Message.class::isInstance)) {
            return several.stream().map(each -> step.apply((Message<?>) each)).toList();
        }
        return reply instanceof Message<?> message ? step.apply(message) : reply;
    }

    @Override
    public T getPayload() {
        return payload;
    }

    @Override
    public MessageHeaders getHeaders() {
        return new MessageHeaders(headers);
    }
}
