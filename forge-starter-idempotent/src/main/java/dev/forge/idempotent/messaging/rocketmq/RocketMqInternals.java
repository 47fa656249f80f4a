package dev.forge.idempotent.messaging.rocketmq;

import dev.forge.idempotent.messaging.PrivateFields;
import java.util.concurrent.ExecutorService;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.impl.consumer.ConsumeMessageConcurrentlyService;
import org.apache.rocketmq.client.impl.consumer.ConsumeMessageOrderlyService;

/** The one private field of RocketMQ's client that we read. */
final class RocketMqInternals {

    private static final String THREADS = "consumeExecutor";

    private RocketMqInternals() {}

    /** The field's owner is made only when a consumer starts, so its classes are asked. */
    static void check() {
        PrivateFields.require(ConsumeMessageConcurrentlyService.class, THREADS, ExecutorService.class);
        PrivateFields.require(ConsumeMessageOrderlyService.class, THREADS, ExecutorService.class);
    }

    @SuppressWarnings("deprecation") // Nothing else leads to the consumer's threads.
    static boolean isShuttingDown(DefaultMQPushConsumer consumer) {
        Object service = consumer.getDefaultMQPushConsumerImpl().getConsumeMessageService();
        return PrivateFields.read(service, THREADS) instanceof ExecutorService threads && threads.isShutdown();
    }
}
