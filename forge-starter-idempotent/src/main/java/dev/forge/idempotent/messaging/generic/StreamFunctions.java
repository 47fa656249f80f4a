package dev.forge.idempotent.messaging.generic;

import dev.forge.idempotent.messaging.BoundFunctions;
import dev.forge.idempotent.messaging.ListenerMethod;
import dev.forge.idempotent.spi.GuardedMethod;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;

/** The functions that Spring Cloud Stream has bound with another binder than Kafka's or RabbitMQ's. */
record StreamFunctions(ApplicationContext context) {

    /**
     * Null unless the method is such a function. We cannot see whether its binder has a dead-letter queue, so it counts
     * as having none unless {@code park-refused} is off.
     */
    @Nullable
    ListenerKind kindOf(GuardedMethod method) {
        if (bindingsOf(method).isEmpty()) {
            return null;
        }
        boolean keeps = Binder.get(context.getEnvironment())
                .bind("idempotent.listener.park-refused", Boolean.class)
                .orElse(true);
        return keeps ? ListenerKind.DROPPED_MESSAGE : ListenerKind.MESSAGE;
    }

    private List<String> bindingsOf(GuardedMethod method) {
        BoundFunctions bindings = context.getBeanProvider(BoundFunctions.class).getIfAvailable();
        return bindings != null && ListenerMethod.isFunction(method) ? bindings.withoutHook(method) : List.of();
    }

    /** Whether the properties of the function's binding, or the binder's defaults, leave acknowledging to it. */
    boolean isManual(GuardedMethod method) {
        Map<String, String> properties = Binder.get(context.getEnvironment())
                .bind("spring.cloud.stream", Bindable.mapOf(String.class, String.class))
                .orElse(Map.of());
        return bindingsOf(method).stream()
                .map(binding -> Pattern.compile("\\w+\\.(default|bindings\\." + Pattern.quote(plain(binding))
                        + ")\\.consumer\\.ack(nowledge)?mode=manual.*"))
                .anyMatch(manual -> properties.entrySet().stream()
                        .map(property -> plain(property.getKey() + "=" + property.getValue()))
                        .anyMatch(manual.asMatchPredicate()));
    }

    private static String plain(String relaxed) {
        return relaxed.replace("-", "").toLowerCase(Locale.ROOT);
    }
}
