package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.PrivateFields;
import java.util.Map;
import java.util.Objects;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.CommonDelegatingErrorHandler;
import org.springframework.kafka.listener.CommonMixedErrorHandler;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.FailedRecordProcessor;
import org.springframework.kafka.listener.adapter.FilteringBatchMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;

/** The private fields of Spring Kafka that we read. All are read as a container is hooked, so a rename fails the start. */
final class SpringKafka {

    private SpringKafka() {}

    static ConsumerFactory<?, ?> consumerFactory(AbstractMessageListenerContainer<?, ?> container) {
        return (ConsumerFactory<?, ?>) field(container, "consumerFactory");
    }

    /** The same filter before another listener. */
    @SuppressWarnings("unchecked") // The records' types are never used.
    static Object refilter(FilteringBatchMessageListenerAdapter<?, ?> filter, Object listener) {
        return new FilteringBatchMessageListenerAdapter<>(
                (BatchMessageListener<Object, Object>) listener,
                (RecordFilterStrategy<Object, Object>) field(filter, "recordFilterStrategy"),
                (Boolean) field(filter, "ackDiscarded"));
    }

    /**
     * Whether an error handler or after-rollback processor is known to keep a record that it gives up. A recoverer of
     * the application's own is not: it may do no more than log.
     */
    static boolean keepsRecords(Object handler, boolean batch) {
        if (handler instanceof CommonMixedErrorHandler) {
            return keepsRecords(field(handler, batch ? "batchErrorHandler" : "recordErrorHandler"), batch);
        }
        if (handler instanceof CommonDelegatingErrorHandler) {
            Map<?, ?> delegates = (Map<?, ?>) field(handler, "delegates");
            return keepsRecords(field(handler, "defaultErrorHandler"), batch)
                    && delegates.entrySet().stream()
                            .filter(entry -> ((Class<?>) entry.getKey()).isAssignableFrom(NotRetryable.class))
                            .allMatch(entry -> keepsRecords(entry.getValue(), batch));
        }
        if (handler instanceof FailedRecordProcessor) {
            return field(field(handler, "failureTracker"), "recoverer") instanceof DeadLetterPublishingRecoverer;
        }
        return handler instanceof CommonContainerStoppingErrorHandler;
    }

    private static Object field(Object owner, String name) {
        return Objects.requireNonNull(PrivateFields.read(owner, name));
    }
}
