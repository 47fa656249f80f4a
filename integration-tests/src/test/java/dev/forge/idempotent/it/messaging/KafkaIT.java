package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.kafka.retrytopic.SameIntervalTopicReuseStrategy.SINGLE_TOPIC;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.App;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Set;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.retrytopic.DltStrategy;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

class KafkaIT extends ListenerContract<KafkaBroker> {

    KafkaIT() {
        super(new KafkaBroker(), ById.class, ByKey.class, Orders.class);
    }

    @Override
    void callDirectly(String message) {
        app.bean(ByKey.class).on(message);
    }

    @Test
    void refusalIsNotRetriedAndNamesItsCause() {
        String keyless = ":" + Probe.unique();
        send("key", keyless);
        probe.awaitDeadLetter(keyless);
        assertThat(probe.deliveries(keyless)).isOne();
        assertThat(app.bean(KafkaBroker.DeadLetters.class).causes.get(keyless))
                .hasRootCauseInstanceOf(IdempotentException.KeyMissing.class)
                .cause()
                .hasMessageContaining("ByKey.on")
                .hasMessageContaining("key_missing");
    }

    @Test
    void recordOfATopicThatWasMadeAgainIsNotTakenForTheOneThatHadItsPlace() {
        String own = Probe.unique();
        String topic = own + "-id";
        String other = message();
        broker.create(topic);
        long time = System.currentTimeMillis();
        try (App consumer =
                application(ById.class).property("q", own).bean("probe", probe).start()) {
            broker.send(List.of(new ProducerRecord<>(topic, 0, time, null, text)));
            probe.awaitRuns(text, 1);
            broker.container(consumer, topic).stop();
            broker.makeAgain(topic);
            broker.send(List.of(new ProducerRecord<>(topic, 0, time, null, other)));
            broker.container(consumer, topic).start();

            probe.awaitDeadLetter(other);
            assertThat(broker.parked(topic)).containsExactly("conflict " + other);
        }
    }

    @Test
    void parkingLeavesNoClientOpen() throws JMException {
        String own = Probe.unique();
        ObjectName producers = new ObjectName("kafka.producer:type=app-info,*");
        MBeanServer clients = ManagementFactory.getPlatformMBeanServer();
        try (App unused = alone(own).bean("probe", probe).start()) {
            broker.send(own + "-key", text);
            probe.awaitRuns(text, 1);
            Set<ObjectName> before = clients.queryNames(producers, null);
            assertThat(before).as("the test's own").isNotEmpty();

            broker.send(own + "-key", text + "0");
            probe.awaitDeadLetter(text + "0");

            assertThat(broker.parked(own + "-key")).hasSize(1);
            Probe.soon().until(() -> before.containsAll(clients.queryNames(producers, null)));
        }
    }

    static class ById {
        @Autowired
        Probe probe;

        @Idempotent
        @KafkaListener(id = "${q}-id${suffix}", topics = "${q}-id")
        void on(String text) {
            probe.run(text);
        }
    }

    static class ByKey {
        @Autowired
        Probe probe;

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY, waitFor = "${hold}")
        @KafkaListener(id = "${q}-key", topics = "${q}-key")
        void on(String text) {
            probe.run(text);
        }
    }

    /** The parts inherit the headers by which Spring knows the order on its retry topic. */
    static class Orders {

        @Autowired
        Pipeline pipeline;

        @Autowired
        KafkaTemplate<String, String> kafka;

        @Idempotent
        @RetryableTopic(attempts = "9", dltStrategy = DltStrategy.NO_DLT, sameIntervalTopicReuseStrategy = SINGLE_TOPIC)
        @KafkaListener(id = "${q}-order", groupId = "${q}-order", topics = "${q}-order")
        void onOrder(String text, MessageHeaders given, @Header(KafkaHeaders.RECEIVED_TOPIC) String topic) {
            for (String part : pipeline.order(text)) {
                kafka.send(MessageBuilder.withPayload(part)
                                .copyHeaders(given)
                                .setHeader(KafkaHeaders.TOPIC, topic.replaceFirst("-order.*", "-part"))
                                .build())
                        .join();
            }
        }

        @Idempotent
        @RetryableTopic(attempts = "9", dltStrategy = DltStrategy.NO_DLT, sameIntervalTopicReuseStrategy = SINGLE_TOPIC)
        @KafkaListener(id = "${q}-part", groupId = "${q}-part", topics = "${q}-part")
        void onPart(String text, ConsumerRecord<String, String> record) {
            var again = new ProducerRecord<String, String>(record.topic(), null, null, text, record.headers());
            pipeline.part(text, () -> kafka.send(again).join());
        }

        @Bean
        static TaskScheduler scheduler() {
            return new ThreadPoolTaskScheduler();
        }
    }
}
