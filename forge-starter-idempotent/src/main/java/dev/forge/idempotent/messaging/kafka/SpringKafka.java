package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.PrivateFields;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.CommonDelegatingErrorHandler;
import org.springframework.kafka.listener.CommonMixedErrorHandler;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.FailedRecordProcessor;
import org.springframework.kafka.listener.adapter.AsyncRepliesAware;
import org.springframework.kafka.listener.adapter.FilteringBatchMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.retrytopic.DestinationTopicContainer;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The private fields of Spring Kafka that we read. All are read as a container is hooked, so a rename fails the start. */
final class SpringKafka {

    /** Spring Kafka 3.1, which Boot 3.2 manages, lacks members that the methods below use. */
    private static final boolean SINCE_3_2 =
            ClassUtils.hasMethod(ContainerProperties.class, "getKafkaAwareTransactionManager");

    private SpringKafka() {}

    static boolean repliesLater(@Nullable Object listener) {
        return SINCE_3_2 && listener instanceof AsyncRepliesAware replies && replies.isAsyncReplies();
    }

    @SuppressWarnings({"deprecation", "removal"}) // Applications still set any kind of manager this way.
    static @Nullable Object transactionManager(ContainerProperties properties) {
        Object kafka = SINCE_3_2 ? properties.getKafkaAwareTransactionManager() : null;
        return kafka != null ? kafka : properties.getTransactionManager();
    }

    static boolean commitsOutOfOrder(Acknowledgment ack, Subscription subscription) {
        return SINCE_3_2 ? ack.isOutOfOrderCommit() : subscription.acksInAnyOrder();
    }

    /** Whether a chain of retry topics has a dead-letter topic for this failure. */
    static boolean hasDeadLetterTopic(DestinationTopicContainer topics, String chain, String topic, Exception failure) {
        if (SINCE_3_2) {
            return topics.getDltFor(chain, topic, failure) != null;
        }
        Method older = ClassUtils.getMethod(DestinationTopicContainer.class, "getDltFor", String.class, String.class);
        return ReflectionUtils.invokeMethod(older, topics, chain, topic) != null;
    }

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
