package dev.forge.idempotent.messaging.generic;

import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.support.Supertypes;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The part of an event that is compared with a duplicate's. Headers and timestamps differ, and are left out. */
final class EventContent {

    /** Each kind of envelope, and the method that opens it. */
    private static final Map<String, String> ENVELOPES = Map.of(
            "org.apache.pulsar.client.api.Message", "getValue",
            "org.springframework.messaging.Message", "getPayload",
            "software.amazon.awssdk.services.sqs.model.Message", "body");

    private static final ClassValue<UnaryOperator<@Nullable Object>> OPENERS = new ClassValue<>() {
        @Override
        protected UnaryOperator<@Nullable Object> computeValue(Class<?> type) {
            for (Map.Entry<String, String> envelope : ENVELOPES.entrySet()) {
                if (Supertypes.isAny(type, envelope.getKey())) {
                    Method getter = ClassUtils.getInterfaceMethodIfPossible(
                            ClassUtils.getMethod(type, envelope.getValue()), type);
                    return message -> ReflectionUtils.invokeMethod(getter, message);
                }
            }
            return UnaryOperator.identity();
        }
    };

    private EventContent() {}

    static @Nullable Object of(@Nullable Object argument) {
        if (argument instanceof PayloadApplicationEvent<?> event) {
            return event.getPayload();
        }
        if (argument instanceof ApplicationEvent event) {
            return ownFieldsOf(event);
        }
        return argument == null ? null : OPENERS.get(argument.getClass()).apply(argument);
    }

    private static Object ownFieldsOf(ApplicationEvent event) {
        Map<String, @Nullable Object> values = new TreeMap<>();
        ReflectionUtils.doWithFields(
                event.getClass(),
                field -> {
                    ReflectionUtils.makeAccessible(field);
                    values.putIfAbsent(field.getName(), field.get(event));
                },
                field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
                        && !field.isSynthetic()
                        && !field.isAnnotationPresent(IdempotentIgnore.class)
                        && !field.getDeclaringClass().getName().startsWith("org.springframework."));
        return values;
    }
}
