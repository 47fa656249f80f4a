package dev.forge.idempotent.messaging.stream;

import dev.forge.idempotent.messaging.PrivateFields;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.stream.config.ConsumerEndpointCustomizer;
import org.springframework.integration.core.MessageProducer;

/**
 * The private fields of Spring Cloud Stream that are read, as a binding is made. A binder takes one customizer of each
 * kind, so a customizer bean of the starter's would displace the application's.
 */
@SuppressWarnings("unchecked") // The binder passes them the same objects.
final class SpringCloudStream {

    private SpringCloudStream() {}

    static ConsumerEndpointCustomizer<MessageProducer> endpointCustomizerOf(Object binder) {
        return (ConsumerEndpointCustomizer<MessageProducer>)
                Objects.requireNonNull(PrivateFields.read(binder, "consumerCustomizer"));
    }

    static Object containerOf(MessageProducer endpoint) {
        return Objects.requireNonNull(PrivateFields.read(endpoint, "messageListenerContainer"));
    }

    static @Nullable BiFunction<Object, Exception, String> deadLetterResolverOf(Object kafkaBinder) {
        return (BiFunction<Object, Exception, String>) PrivateFields.read(kafkaBinder, "dlqDestinationResolver");
    }
}
