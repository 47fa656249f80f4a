package dev.forge.idempotent.messaging;

import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.support.Supertypes;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotations;

/** The parameter that a listener method is given its message in. */
public final class PayloadParameter {

    /** By name, since event listeners come here too, and need no spring-messaging. */
    private static final String ANNOTATIONS = "org.springframework.messaging.handler.annotation.";

    private static final String[] HEADERS = {
        "org.springframework.messaging.MessageHeaders", "org.springframework.messaging.support.MessageHeaderAccessor"
    };

    private static final String[] NOT_PAYLOAD = {
        "com.rabbitmq.client.Channel",
        "io.awspring.cloud.sqs.listener.QueueAttributes",
        "io.awspring.cloud.sqs.listener.Visibility",
        "jakarta.jms.Session",
        "org.apache.kafka.clients.consumer.Consumer",
        "org.apache.pulsar.client.api.Consumer",
        "org.springframework.amqp.core.MessageProperties",
        "org.springframework.kafka.listener.adapter.ConsumerRecordMetadata",
        "org.springframework.kafka.support.Acknowledgment"
    };

    private final @Nullable MethodParameter parameter;
    private final boolean ignored;
    private final Class<?> type;

    public PayloadParameter(GuardedMethod guarded) {
        List<MethodParameter> all = List.of(new AnnotatedMethod(guarded.method()).getMethodParameters());
        parameter = Stream.concat(
                        all.stream().filter(candidate -> has(candidate, "Payload")),
                        all.stream().filter(PayloadParameter::mayBePayload))
                .findFirst()
                .orElse(null);
        ignored = parameter != null && parameter.hasParameterAnnotation(IdempotentIgnore.class);
        type = parameter == null
                ? void.class
                : ResolvableType.forMethodParameter(parameter, guarded.beanType())
                        .toClass();
    }

    /** Void if the method takes no message. */
    public Class<?> type() {
        return type;
    }

    /** The argument that is compared with a duplicate's, if there is one. */
    public @Nullable Object in(@Nullable Object[] arguments) {
        return parameter == null || ignored ? null : arguments[parameter.getParameterIndex()];
    }

    /** The list that a batch listener is given. */
    List<?> itemsIn(@Nullable Object[] arguments) {
        return (List<?>) Objects.requireNonNull(
                arguments[Objects.requireNonNull(parameter).getParameterIndex()]);
    }

    private static boolean mayBePayload(MethodParameter parameter) {
        return !has(parameter, "Header")
                && !isAllHeaders(parameter)
                && !Supertypes.isAny(parameter.getParameterType(), NOT_PAYLOAD);
    }

    static boolean isAllHeaders(MethodParameter parameter) {
        return has(parameter, "Headers") || Supertypes.isAny(parameter.getParameterType(), HEADERS);
    }

    private static boolean has(MethodParameter parameter, String annotation) {
        return MergedAnnotations.from(parameter.getParameterAnnotations()).isPresent(ANNOTATIONS + annotation);
    }
}
