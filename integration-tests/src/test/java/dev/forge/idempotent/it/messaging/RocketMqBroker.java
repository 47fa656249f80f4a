package dev.forge.idempotent.it.messaging;

import static org.apache.rocketmq.common.consumer.ConsumeFromWhere.CONSUME_FROM_FIRST_OFFSET;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Servers;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.store.ReadOffsetType;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageQueue;
import org.apache.rocketmq.spring.annotation.RocketMQMessageListener;
import org.apache.rocketmq.spring.core.RocketMQListener;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.util.function.ThrowingConsumer;
import org.springframework.util.function.ThrowingSupplier;

/** A listener's group is the name of its topic, which has one queue. */
@SuppressWarnings("deprecation") // The clients' only ways to manage topics and read offsets.
final class RocketMqBroker implements Broker {

    private static final Supplier<DefaultMQProducer> PRODUCER = SingletonSupplier.of(ThrowingSupplier.of(() -> {
        DefaultMQProducer producer = new DefaultMQProducer("tests");
        producer.setNamesrvAddr(Servers.rocketMq());
        producer.setSendMsgTimeout(30_000);
        producer.setMqClientApiTimeout(30_000);
        producer.start();
        return producer;
    }));

    static {
        // A consumer that starts as another leaves would wait twenty seconds for its queue.
        System.setProperty("rocketmq.client.rebalance.waitInterval", "500");
    }

    private final Set<String> created = new HashSet<>();

    @Override
    public App.Builder application(Class<?>... listeners) {
        return App.of(Stream.concat(Stream.of(listeners), Stream.of(DeadLetters.class, Brisk.class))
                        .toArray(Class<?>[]::new))
                .with(Feature.ROCKETMQ);
    }

    /** A consumer would take half a minute to notice a retry or dead-letter topic that appears after its start. */
    @Override
    public void create(String topic) {
        ThrowingConsumer<String> make = name -> {
            PRODUCER.get().createTopic("TBW102", name, 1, Map.of());
            Probe.soon()
                    .ignoreExceptions()
                    .until(() -> !PRODUCER.get().fetchPublishMessageQueues(name).isEmpty());
        };
        Stream.of(topic, "%RETRY%" + topic, "%DLQ%" + topic)
                .filter(created::add)
                .forEach(make);
    }

    @Override
    public void send(String topic, String text) {
        send(new Message(), topic, text);
    }

    /** Sends this very object, with the properties that it has. */
    static void send(Message message, String topic, String text) {
        message.setTopic(topic);
        message.setBody(text.getBytes(StandardCharsets.UTF_8));
        ThrowingSupplier.of(() -> PRODUCER.get().send(message)).get();
    }

    String request(String topic, String text) throws Exception {
        Message reply = PRODUCER.get().request(new Message(topic, text.getBytes(StandardCharsets.UTF_8)), 60_000);
        return new String(reply.getBody(), StandardCharsets.UTF_8);
    }

    @Override
    public boolean isDrained(App app, String topic) {
        DefaultMQPushConsumer consumer = container(app, topic).getConsumer();
        return Stream.of(topic, "%RETRY%" + topic)
                .map(name -> new MessageQueue(name, "broker", 0))
                .allMatch(queue ->
                        Math.max(0, consumer.getOffsetStore().readOffset(queue, ReadOffsetType.READ_FROM_MEMORY))
                                == ThrowingSupplier.of(() -> PRODUCER.get().maxOffset(queue))
                                        .get());
    }

    @Override
    public DefaultRocketMQListenerContainer container(App app, String topic) {
        return app.context().getBeansOfType(DefaultRocketMQListenerContainer.class).values().stream()
                .filter(container -> container.getTopic().equals(topic))
                .findFirst()
                .orElseThrow();
    }

    /** A consumer whose heartbeat after a rebalance is dropped gets nothing until its next one. */
    static class Brisk implements BeanPostProcessor {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            if (bean instanceof DefaultRocketMQListenerContainer container) {
                container.getConsumer().setHeartbeatBrokerInterval(500);
                container.getConsumer().setPullTimeDelayMillsWhenException(200);
            }
            return bean;
        }
    }

    @RocketMQMessageListener(
            topic = "%DLQ%${q}-key",
            consumerGroup = "${q}-dead${suffix}",
            consumeFromWhere = CONSUME_FROM_FIRST_OFFSET)
    static class DeadLetters implements RocketMQListener<String> {
        @Autowired
        Probe probe;

        @Override
        public void onMessage(String text) {
            probe.deadLetters.add(text);
        }
    }
}
