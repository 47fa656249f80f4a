package dev.forge.idempotent.codec.hash;

import dev.forge.idempotent.codec.value.Conversion;
import dev.forge.idempotent.codec.value.LibraryType.Call;
import dev.forge.idempotent.spi.ValueView;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The views of values whose fields differ while they mean the same. */
final class MeaningViews {

    /** Headers of one {@code Message} object or one delivery. Any other may tell two messages apart, so it counts. */
    private static final Set<String> PASSING_HEADERS = Set.of(
            "id",
            "timestamp",
            "replyChannel",
            "errorChannel",
            "history",
            "deliveryAttempt",
            "acknowledgmentCallback",
            "closeableResource",
            "sourceData",
            "b3",
            "traceparent",
            "tracestate",
            "amqp_channel",
            "amqp_consumerTag",
            "amqp_deliveryTag",
            "amqp_redelivered",
            "amqp_retryCount",
            "idempotent_send",
            "idempotent_origin",
            "x-death",
            "x-delivery-count",
            "jms_redelivered",
            "JMSXDeliveryCount",
            "kafka_acknowledgment",
            "kafka_consumer",
            "kafka_data",
            "kafka_deliveryAttempt");

    static final List<ValueView> ALL = List.of(
            MeaningViews::converted,
            by("com.google.common.collect.Multimap", "asMap"),
            by("com.google.common.collect.Table", "rowMap"),
            by("com.google.common.collect.RangeSet", "asRanges"),
            by("com.google.common.collect.RangeMap", "asMapOfRanges"),
            by("org.apache.commons.collections4.MultiValuedMap", "asMap"),
            by("org.springframework.core.ResolvableType", "toString"),
            LibraryViews.view("org.springframework.messaging.MessageHeaders", unused -> MeaningViews::headers));

    private MeaningViews() {}

    private static @Nullable Function<Object, @Nullable Object> converted(Class<?> type) {
        Conversion conversion = Conversion.of(type);
        return conversion == null
                ? null
                : value -> new StandIn(
                        conversion.family().getName(), conversion.toPlain().apply(value));
    }

    /** An application's own subclass may hold more than the method shows, so it is left to its fields. */
    private static ValueView by(String family, String method) {
        String library = family.substring(0, family.lastIndexOf('.'));
        ValueView view = LibraryViews.view(family, type -> labelled(family, type.call(method)));
        return type -> type.getName().startsWith(library) ? view.of(type) : null;
    }

    private static Function<Object, @Nullable Object> labelled(String label, Call content) {
        return value -> new StandIn(label, content.on(value));
    }

    private static Object headers(Object headers) {
        Map<Object, Object> counted = new HashMap<>((Map<?, ?>) headers);
        counted.keySet().removeAll(PASSING_HEADERS);
        return counted;
    }
}
