package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.ListenerMethod;
import java.time.Duration;
import java.util.List;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * How one container consumes.
 *
 * @param group that of the main topic, also on a retry topic
 * @param hasRetryTopics whether it is in a chain of retry topics, at any place
 * @param retryTopic whether it is in such a chain, and not its first
 */
record Subscription(
        MessageListenerContainer container,
        List<ListenerMethod> methods,
        String group,
        boolean hasRetryTopics,
        boolean retryTopic,
        boolean transacted,
        Duration maxPollInterval) {

    boolean isManual() {
        AckMode mode = container.getContainerProperties().getAckMode();
        return mode == AckMode.MANUAL || mode == AckMode.MANUAL_IMMEDIATE;
    }

    boolean commitsAtOnce() {
        return container.getContainerProperties().getAckMode() == AckMode.MANUAL_IMMEDIATE;
    }

    /** Whether the container keeps each acknowledgement back until the earlier records have theirs. */
    boolean acksInAnyOrder() {
        return container.getContainerProperties().isAsyncAcks();
    }
}
