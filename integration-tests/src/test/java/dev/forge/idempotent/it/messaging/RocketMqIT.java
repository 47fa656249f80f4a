package dev.forge.idempotent.it.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.rocketmq.common.consumer.ConsumeFromWhere.CONSUME_FROM_FIRST_OFFSET;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.it.support.App;
import java.util.HashMap;
import java.util.stream.Stream;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageAccessor;
import org.apache.rocketmq.common.message.MessageConst;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.spring.annotation.ConsumeMode;
import org.apache.rocketmq.spring.annotation.MessageModel;
import org.apache.rocketmq.spring.annotation.RocketMQMessageListener;
import org.apache.rocketmq.spring.core.RocketMQListener;
import org.apache.rocketmq.spring.core.RocketMQReplyListener;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Import;

class RocketMqIT extends ListenerContract<RocketMqBroker> {

    RocketMqIT() {
        super(new RocketMqBroker(), ById.class, ByKey.class, Orders.class);
    }

    @Override
    void callDirectly(String message) {
        app.bean(ByKey.class).onMessage(message);
    }

    @Test
    void refusalDoesNotBlockAnOrderlyQueue() {
        String own = Probe.unique();
        String keyless = ":" + own;
        broker.create(own + "-key");
        Stream.of(keyless, text, text).forEach(each -> broker.send(own + "-key", each));
        try (App orderly = application(Orderly.class)
                .property("q", own)
                .bean("probe", probe)
                .start()) {
            probe.awaitDeadLetter(keyless);
            Probe.soon().until(() -> broker.isDrained(orderly, own + "-key"));
            assertThat(probe.runs(text)).isOne();
            assertThat(probe.deliveries(keyless)).isOne();
        }
    }

    @Test
    void refusalIsNotRetried() {
        String keyless = ":" + Probe.unique();
        send("key", keyless);
        probe.awaitDeadLetter(keyless);
        assertThat(probe.deliveries(keyless)).isOne();
    }

    @Test
    void duplicateGetsTheFirstReply() throws Exception {
        broker.create(queue("reply"));
        try (App replying = application(Replies.class)
                .property("suffix", "-reply")
                .bean("probe", probe)
                .start()) {
            String first = broker.request(queue("reply"), text);
            assertThat(broker.request(queue("reply"), text)).isNotBlank().isEqualTo(first);
            Probe.soon().until(() -> broker.isDrained(replying, queue("reply")));
            assertThat(probe.runs(text)).isOne();
        }
    }

    @Test
    void containerThatIsStartedAsSoonAsItIsMadeFailsAtStart() {
        String own = Probe.unique();
        broker.create(own + "-key");
        assertRefusedAtStart(application(ByKey.class, StartsEarly.class).property("q", own), "2.3.1 or later");
    }

    /** Does what rocketmq-spring did before 2.3.1. */
    static class StartsEarly implements SmartInitializingSingleton {
        @Autowired
        ApplicationContext context;

        @Override
        public void afterSingletonsInstantiated() {
            assertThat(context.getBeansOfType(DefaultRocketMQListenerContainer.class)
                            .values())
                    .isNotEmpty()
                    .allSatisfy(DefaultRocketMQListenerContainer::start);
        }
    }

    @Test
    void broadcastFailsAtStart() {
        assertRefusedAtStart(application(Broadcast.class), "CLUSTERING");
    }

    @RocketMQMessageListener(
            topic = "${q}-id",
            consumerGroup = "${q}-id${suffix}",
            consumeFromWhere = CONSUME_FROM_FIRST_OFFSET)
    static class ById implements RocketMQListener<String> {
        @Autowired
        Probe probe;

        @Idempotent
        @Override
        public void onMessage(String text) {
            probe.run(text);
        }
    }

    @RocketMQMessageListener(
            topic = "${q}-key",
            consumerGroup = "${q}-key",
            consumeFromWhere = CONSUME_FROM_FIRST_OFFSET)
    static class ByKey implements RocketMQListener<String> {
        @Autowired
        Probe probe;

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY, waitFor = "${hold}")
        @Override
        public void onMessage(String text) {
            probe.run(text);
        }
    }

    @RocketMQMessageListener(
            topic = "${q}-key",
            consumerGroup = "${q}-key",
            consumeMode = ConsumeMode.ORDERLY,
            consumeFromWhere = CONSUME_FROM_FIRST_OFFSET)
    static class Orderly extends ByKey {}

    @RocketMQMessageListener(
            topic = "${q}-reply",
            consumerGroup = "${q}-reply",
            consumeFromWhere = CONSUME_FROM_FIRST_OFFSET)
    static class Replies implements RocketMQReplyListener<String, String> {
        @Autowired
        Probe probe;

        @Idempotent(key = Probe.KEY)
        @Override
        public String onMessage(String text) {
            probe.run(text);
            return Probe.unique();
        }
    }

    @RocketMQMessageListener(topic = "${q}-key", consumerGroup = "${q}-all", messageModel = MessageModel.BROADCASTING)
    static class Broadcast extends ByKey {}

    @Import(RocketMqIT.Parts.class)
    @RocketMQMessageListener(
            topic = "${q}-order",
            consumerGroup = "${q}-order",
            consumeFromWhere = CONSUME_FROM_FIRST_OFFSET)
    static class Orders implements RocketMQListener<MessageExt> {

        @Autowired
        Pipeline pipeline;

        @Value("${q}-part")
        String parts;

        @Idempotent
        @Override
        public void onMessage(MessageExt message) {
            pipeline.order(new String(message.getBody(), UTF_8)).forEach(part -> sendOn(message, parts, part));
        }

        /** A message that has been retried names its topic in a property, which would redirect the copy. */
        static void sendOn(MessageExt given, String topic, String text) {
            Message copy = new Message();
            MessageAccessor.setProperties(copy, new HashMap<>(given.getProperties()));
            MessageAccessor.clearProperty(copy, MessageConst.PROPERTY_RETRY_TOPIC);
            RocketMqBroker.send(copy, topic, text);
        }
    }

    @RocketMQMessageListener(
            topic = "${q}-part",
            consumerGroup = "${q}-part",
            consumeFromWhere = CONSUME_FROM_FIRST_OFFSET)
    static class Parts implements RocketMQListener<MessageExt> {

        @Autowired
        Pipeline pipeline;

        @Idempotent
        @Override
        public void onMessage(MessageExt message) {
            String text = new String(message.getBody(), UTF_8);
            pipeline.part(text, () -> Orders.sendOn(message, message.getTopic(), text));
        }
    }
}
