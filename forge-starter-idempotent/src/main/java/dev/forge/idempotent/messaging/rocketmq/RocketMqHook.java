package dev.forge.idempotent.messaging.rocketmq;

import dev.forge.idempotent.messaging.ContainerHook;
import dev.forge.idempotent.messaging.ListenerMethod;
import java.util.List;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.consumer.listener.MessageListenerOrderly;
import org.apache.rocketmq.client.exception.MQBrokerException;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.remoting.exception.RemotingException;
import org.apache.rocketmq.spring.annotation.MessageModel;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;
import org.springframework.context.ApplicationContext;

/** Wraps the listener that each RocketMQ container gives its consumer. */
final class RocketMqHook extends ContainerHook<DefaultRocketMQListenerContainer> {

    private static final Log log = LogFactory.getLog(RocketMqHook.class);

    /** The delay level that means no further attempt. */
    private static final int DEAD_LETTER = -1;

    RocketMqHook(ApplicationContext context) {
        super(context, DefaultRocketMQListenerContainer.class);
    }

    @Override
    protected Object listenerOf(DefaultRocketMQListenerContainer container) {
        return container.getRocketMQListener() != null
                ? container.getRocketMQListener()
                : container.getRocketMQReplyListener();
    }

    @Override
    protected void hook(DefaultRocketMQListenerContainer container, List<ListenerMethod> methods, boolean annotated) {
        if (methods.isEmpty() && (container.isRunning() || container.getMessageModel() == MessageModel.BROADCASTING)) {
            return;
        }
        RocketMqInternals.check();
        for (ListenerMethod method : methods) {
            method.check(false, null);
            method.refuseIf(
                    container.isRunning(),
                    "its container was started while beans were still being made. Use rocketmq-spring 2.3.1 or later,"
                            + " and let Spring start it.");
            method.refuseIf(
                    container.getMessageModel() == MessageModel.BROADCASTING,
                    "a broadcast is never delivered again, and is meant for every instance. Use MessageModel.CLUSTERING.");
        }
        DefaultMQPushConsumer consumer = container.getConsumer();
        Function<MessageExt, RocketMqDelivery> deliveries =
                message -> new RocketMqDelivery(container, methods, message);
        if (consumer.getMessageListener() instanceof MessageListenerOrderly own) {
            consumer.registerMessageListener(orderly(own, deliveries, consumer));
        } else {
            consumer.registerMessageListener(
                    concurrent((MessageListenerConcurrently) consumer.getMessageListener(), deliveries));
        }
    }

    /** Only the messages from the first that is not done come again. */
    private static MessageListenerConcurrently concurrent(
            MessageListenerConcurrently own, Function<MessageExt, RocketMqDelivery> deliveries) {
        return (messages, context) -> {
            for (int i = 0; i < messages.size(); i++) {
                MessageExt message = messages.get(i);
                RocketMqDelivery delivery = deliveries.apply(message);
                if (!delivery.consume(() ->
                        own.consumeMessage(List.of(message), context) == ConsumeConcurrentlyStatus.CONSUME_SUCCESS)) {
                    // The delay level holds for all that go back, so a dead letter must go alone.
                    if (delivery.isRefused() && messages.size() == 1) {
                        context.setDelayLevelWhenNextConsume(DEAD_LETTER);
                    }
                    context.setAckIndex(i - 1);
                    return i == 0
                            ? ConsumeConcurrentlyStatus.RECONSUME_LATER
                            : ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
                }
            }
            return ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
        };
    }

    private static MessageListenerOrderly orderly(
            MessageListenerOrderly own,
            Function<MessageExt, RocketMqDelivery> deliveries,
            DefaultMQPushConsumer consumer) {
        return (messages, context) -> {
            for (MessageExt message : messages) {
                RocketMqDelivery delivery = deliveries.apply(message);
                boolean done = delivery.consume(
                        () -> own.consumeMessage(List.of(message), context) == ConsumeOrderlyStatus.SUCCESS);
                if (!done && !(delivery.isRefused() && sendToDeadLetterQueue(consumer, message))) {
                    return ConsumeOrderlyStatus.SUSPEND_CURRENT_QUEUE_A_MOMENT;
                }
            }
            return ConsumeOrderlyStatus.SUCCESS;
        };
    }

    /** An orderly consumer would try for ever, and block its queue. */
    @SuppressWarnings("deprecation") // Nothing else sends a message to the dead-letter queue.
    private static boolean sendToDeadLetterQueue(DefaultMQPushConsumer consumer, MessageExt message) {
        try {
            consumer.sendMessageBack(message, DEAD_LETTER);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (MQClientException | MQBrokerException | RemotingException e) {
            log.warn("A message could not be sent to the dead-letter queue, so it comes again", e);
        }
        return false;
    }
}
