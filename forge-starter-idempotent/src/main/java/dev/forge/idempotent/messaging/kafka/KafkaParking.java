package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.IdempotentException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.ListenerUtils;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.retrytopic.DestinationTopicContainer;

/** Keeps a container's refused records from being lost, where its error handling is not known to keep them. */
final class KafkaParking {

    private static final Log log = LogFactory.getLog(KafkaParking.class);
    private static final long PAUSE_MILLIS = 1000;

    private final Subscription subscription;
    private final @Nullable DeadLetterTopics topics;
    private final @Nullable DestinationTopicContainer retryTopics;
    private volatile boolean handlerKeeps;

    /**
     * @param topics null if the application has turned parking off
     * @param retryTopics null unless the container is in a chain of retry topics
     */
    KafkaParking(
            Subscription subscription,
            @Nullable DeadLetterTopics topics,
            @Nullable DestinationTopicContainer retryTopics) {
        this.subscription = subscription;
        this.topics = topics;
        this.retryTopics = retryTopics;
    }

    /** Takes note of the error handler or after-rollback processor that is given the container's failures. */
    void noteErrorHandler(Object handler, boolean batch) {
        handlerKeeps = topics != null && SpringKafka.keepsRecords(handler, batch);
    }

    /** Whether the container's error handling could drop this record. */
    boolean isNeededFor(ConsumerRecord<?, ?> record, IdempotentException refusal) {
        if (retryTopics == null || !handlerKeeps) {
            return isOn() && !handlerKeeps;
        }
        // A chain may end in no dead-letter topic. Then its recoverer publishes nothing.
        MessageListenerContainer container = subscription.container();
        String chain = Objects.requireNonNullElse(container.getMainListenerId(), container.getListenerId());
        return !retryTopics.getDestinationTopicByName(chain, record.topic()).isDltTopic()
                && !SpringKafka.hasDeadLetterTopic(
                        retryTopics, chain, record.topic(), new NotRetryable(refusal.code(), refusal));
    }

    boolean isOn() {
        return topics != null;
    }

    boolean usesBindingsTopic() {
        return topics != null && topics.belongToBinding();
    }

    /** Tells whether the records are parked. If not, it has paused, and they must come again. */
    boolean park(List<ConsumerRecord<?, ?>> records, IdempotentException refusal, ConsumerState state) {
        DeadLetterTopics parked = Objects.requireNonNull(topics);

        String topic = "its dead-letter topic";
        try {
            try {
                topic = parked.topicFor(records.get(0), refusal);
                List<ConsumerRecord<?, ?>> due = records.stream()
                        .filter(record -> !state.hasParked(record) && !parked.holds(record, refusal))
                        .toList();
                parked.park(due, subscription.group(), refusal);
                state.parked(records);
                return true;
            } catch (ExecutionException | RuntimeException e) {
                log.error(
                        "A refused record of " + records.get(0).topic() + " is held, because it cannot be parked in "
                                + topic + ". Create that topic and let this application write to"
                                + " it, or give the error handler a DeadLetterPublishingRecoverer.",
                        e);
                parked.close();
                ListenerUtils.stoppableSleep(subscription.container(), PAUSE_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return false;
    }
}
