package dev.forge.idempotent.messaging.stream;

import dev.forge.idempotent.messaging.DeadLetterRoute;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.cloud.stream.config.BindingProperties;
import org.springframework.util.StringUtils;

/** Reads from a binding's settings where its binder sends dead letters. Null means that it sends them nowhere. */
final class DeadLetterRoutes {

    private DeadLetterRoutes() {}

    static @Nullable DeadLetterRoute ofKafka(
            Object binder, BindingProperties binding, String group, BeanWrapper settings) {
        // An error handler of the application's takes the place of the one that writes to the topic.
        if (!isOn(settings, "enableDlq") || StringUtils.hasText(binding.getErrorHandlerDefinition())) {
            return null;
        }
        var resolver = SpringCloudStream.deadLetterResolverOf(binder);
        String name = (String) settings.getPropertyValue("dlqName");
        return new DeadLetterRoute("", (topic, record, refusal) -> {
            if (resolver != null) {
                // A resolver expects the failure as a cause, which is how the binder gives it.
                return resolver.apply(record, new Exception(refusal));
            }
            return StringUtils.hasText(name) ? name : "error." + topic + "." + group;
        });
    }

    static @Nullable DeadLetterRoute ofRabbit(BindingProperties binding, BeanWrapper settings) {
        if (!isOn(settings, "autoBindDlq")
                || !isOn(settings, "durableSubscription")
                || !StringUtils.hasText(binding.getGroup())) {
            return null;
        }
        Object routingKey = settings.getPropertyValue("deadLetterRoutingKey");
        return new DeadLetterRoute(
                Objects.toString(
                        settings.getPropertyValue("deadLetterExchange"), settings.getPropertyValue("prefix") + "DLX"),
                (queue, message, refusal) -> Objects.toString(routingKey, queue));
    }

    private static boolean isOn(BeanWrapper settings, String name) {
        return Boolean.TRUE.equals(settings.getPropertyValue(name));
    }
}
