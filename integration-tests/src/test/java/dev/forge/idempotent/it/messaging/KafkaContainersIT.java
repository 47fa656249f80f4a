package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Servers;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.kafka.annotation.DltHandler;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.KafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.listener.AbstractConsumerSeekAware;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.KafkaListenerErrorHandler;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Payload;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.transaction.support.DefaultTransactionStatus;

class KafkaContainersIT extends ContainerContract<KafkaBroker> {

    KafkaContainersIT() {
        super(
                new KafkaBroker(),
                List.of("reply", "answers", "retry", "bare", "unordered", "late", "tombstones", "deletes"),
                Methods.class,
                Handlers.class,
                Retried.class,
                Late.class,
                Deletes.class,
                Acks.class,
                Commits.class);
    }

    @Override
    App.Builder application(Class<?>... sources) {
        return super.application(sources).property("idempotent.lease", "5s");
    }

    @Test
    void duplicateIsNotCommittedAheadOfARecordThatIsOpen() {
        String done = message();
        app.bean(Elsewhere.class).pay(done, () -> {});
        for (String name : List.of("manual", "unordered")) {
            String open = message();
            int seen = probe.deliveries(done);
            sendTogether(name, open, done, done);
            probe.awaitDeliveries(done, seen + 2);
            Probe.soon().during(Duration.ofMillis(500)).until(() -> broker.lag(queue(name), 0) == 3);
            acks().acknowledge(open);
            assertConsumed(name, open, 1);
        }
    }

    @Test
    void laterAcknowledgementCoversTheRecordsBeforeIt() {
        String later = message();
        send("manual", text, later);
        acks().acknowledge(later);
        assertThatThrownBy(() -> app.bean(Elsewhere.class).pay(text, () -> {}))
                .isInstanceOf(IdempotentException.Duplicate.class);
        awaitDrained("manual");
    }

    @Test
    void acknowledgementFromAnotherThreadIsNotCommittedAfterThatOfItsDuplicate() {
        probe.nextRun(
                "handed over " + text,
                () -> CompletableFuture.runAsync(() -> acks().acknowledge(text), task -> new Thread(task).start())
                        .join());
        sendTogether("manual", text, text);
        assertStaysCommitted(1);
    }

    @Test
    void acknowledgementThatALaterOneHasCoveredDoesNotMoveTheOffsetBack() {
        String later = message();
        send("manual", text, text, later);
        acks().acknowledge(later);
        acks().acknowledge(text);
        assertStaysCommitted(1);
    }

    @Test
    void acknowledgementFromBeforeARebalanceDoesNotMoveTheOffsetBack() {
        String later = message();
        send("manual", text);
        Runnable stale = acks().take(text);
        broker.container(app, queue("manual")).enforceRebalance();
        Runnable again = acks().take(text);
        send("manual", later);
        again.run();
        acks().acknowledge(later);
        awaitDrained("manual");

        stale.run();

        assertStaysCommitted(2);
    }

    /** A container that has stopped has no commit left to make. */
    private void assertStaysCommitted(int runs) {
        assertConsumed("manual", text, runs);
        var container = broker.container(app, queue("manual"));
        container.stop();
        try {
            assertThat(broker.lag(queue("manual"), 0)).as("lag").isZero();
        } finally {
            container.start();
        }
    }

    @Test
    void busyRecordComesAgainWhereAcknowledgementsAreUnordered() {
        sendWhileBusy("unordered", 2, text);
        acks().acknowledge(text);
        assertConsumed("unordered", text, 1);
    }

    @Test
    void busyRecordOutlastsTheTenAttemptsOfAContainerWithNoErrorHandler() {
        sendWhileBusy("bare", 12, text);
        assertConsumed("bare", text, 1);
        assertThat(app.bean(Methods.class).intercepted()).contains(text);
    }

    @Test
    void duplicateGetsTheFirstReply() {
        send("reply", text, text);
        Probe.soon()
                .until(() -> probe.runs.stream()
                                .filter(run -> run.startsWith(text + "="))
                                .count()
                        == 2);
        assertThat(probe.runs.stream().filter(run -> run.startsWith(text + "=")).distinct())
                .hasSize(1);
        assertThat(probe.runs(text)).isOne();
    }

    @Test
    void recordOnARetryTopicIsStillTheSameRecord() {
        probe.loseAcknowledgement(text);
        String failing = message();
        probe.failOnce(failing);
        send("retry", text, failing);
        probe.awaitDeliveries(text, 2);
        probe.awaitRuns(failing, 2);
        assertConsumed("retry", text, 1);
    }

    @Test
    void tombstonesAreMessagesToo() {
        broker.send(Collections.nCopies(2, new ProducerRecord<>(queue("tombstones"), text, null)));
        probe.awaitDeliveries("null", 2);
        assertConsumed("tombstones", text, 1);
    }

    @Test
    void tombstonesRunOnceEachThoughTheKeyReadsThePayload() {
        String other = message();
        broker.send(Stream.of(text, other, text)
                .map(key -> new ProducerRecord<String, String>(queue("deletes"), key, null))
                .toList());
        for (String listener : List.of("value ", "message ")) {
            probe.awaitRuns(listener + text, 2);
            probe.awaitRuns(listener + other, 1);
        }

        var seeks = app.bean(Deletes.class);
        int seen = probe.deliveries("null");
        seeks.seekToBeginning();
        probe.awaitDeliveries("null", seen + 3);
        assertConsumed("deletes", "value " + text, 2);
        assertThat(probe.runs("value " + other)).isOne();
    }

    @Test
    void queuedAcknowledgementsStartNoThreadEach() {
        send("manual", text);
        acks().acknowledge(text);
        awaitDrained("manual");
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long started = threads.getTotalStartedThreadCount();

        broker.send(Collections.nCopies(200, new ProducerRecord<>(queue("manual"), text)));
        awaitDrained("manual");

        assertThat(threads.getTotalStartedThreadCount() - started).isLessThan(100);
    }

    @Test
    void listenerThatIsRegisteredLaterIsGuarded() {
        app.bean(Late.class);
        send("late", text, text);
        probe.awaitDeliveries(text, 2);
        assertConsumed("late", text, 1);
    }

    @Test
    void whatCannotBeMadeSafeFailsAtStart() {
        Map.of(
                        "consumer.enable-auto-commit=true", "Turn enable.auto.commit off",
                        "listener.ack-mode=manual", "no Acknowledgment parameter",
                        "listener.type=batch", "one List")
                .forEach((setting, remedy) -> {
                    String[] parts = setting.split("=", 2);
                    assertRefusedAtStart(
                            application(KafkaIT.ByKey.class).property("spring.kafka." + parts[0], parts[1]), remedy);
                });
        assertRefusedAtStart(application(Asynchronous.class), "before returning");
        assertRefusedAtStart(
                application(KafkaBatchIT.Batches.class).property("spring.kafka.producer.transaction-id-prefix", "tx"),
                "no transaction manager");
    }

    static class Methods {
        private final Queue<Object> intercepted = new ConcurrentLinkedQueue<>();

        @Autowired
        Probe probe;

        @Autowired
        Acks acks;

        @Autowired
        Elsewhere service;

        Queue<Object> intercepted() {
            return intercepted;
        }

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY, waitFor = "0")
        @KafkaListener(id = "${q}-manual", topics = "${q}-manual", containerFactory = "manual")
        @KafkaListener(id = "${q}-unordered", topics = "${q}-unordered", containerFactory = "unordered")
        void onManual(String text, Acknowledgment ack) {
            probe.run(text);
            acks.received(text, ack::acknowledge, () -> ack.nack(Duration.ZERO));
            probe.run("handed over " + text);
        }

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY, waitFor = "0")
        @KafkaListener(id = "${q}-tx", topics = "${q}-tx", containerFactory = "transacted")
        @KafkaListener(id = "${q}-bare", topics = "${q}-bare", containerFactory = "bare")
        void on(String text) {
            probe.run(text);
        }

        @Idempotent(key = Probe.KEY)
        @KafkaListener(id = "${q}-reply", topics = "${q}-reply")
        @SendTo("${q}-answers")
        String onRequest(String text) {
            probe.run(text);
            return text + "=" + Probe.unique();
        }

        @KafkaListener(id = "${q}-answers", topics = "${q}-answers")
        void onAnswer(String text) {
            probe.run(text);
        }

        @Idempotent(key = "#key")
        @KafkaListener(id = "${q}-tombstones", topics = "${q}-tombstones")
        void onTombstone(@Payload(required = false) String value, @Header(KafkaHeaders.RECEIVED_KEY) String key) {
            probe.run(value == null ? key : value);
        }

        @KafkaListener(id = "${q}-plain", topics = "${q}-plain")
        void onPlain(String text) {
            service.pay(text, () -> probe.run(text));
        }

        @Bean
        static KafkaListenerContainerFactory<?> manual(
                ConsumerFactory<Object, Object> consumers, CommonErrorHandler errors) {
            return KafkaBroker.factory(consumers, errors, AckMode.MANUAL_IMMEDIATE);
        }

        @Bean
        static KafkaListenerContainerFactory<?> unordered(
                ConsumerFactory<Object, Object> consumers, CommonErrorHandler errors) {
            var factory = KafkaBroker.factory(consumers, errors);
            factory.getContainerProperties().setAckMode(AckMode.MANUAL);
            factory.getContainerProperties().setAsyncAcks(true);
            return factory;
        }

        @Bean
        static KafkaListenerContainerFactory<?> bare(
                ConsumerFactory<Object, Object> consumers, ObjectProvider<Methods> methods) {
            var factory = KafkaBroker.factory(consumers, null);
            factory.setRecordInterceptor((record, consumer) -> {
                methods.getObject().intercepted().add(record.value());
                return record;
            });
            return factory;
        }

        @Bean
        static KafkaListenerContainerFactory<?> transacted(ConsumerFactory<Object, Object> consumers, Commits commits) {
            var producers = new DefaultKafkaProducerFactory<>(
                    Map.of("bootstrap.servers", Servers.kafka()), new StringSerializer(), new StringSerializer());
            producers.setTransactionIdPrefix(Probe.unique());
            var factory = KafkaBroker.factory(consumers, null);
            factory.getContainerProperties().setKafkaAwareTransactionManager(new KafkaTransactionManager<>(producers) {
                private static final long serialVersionUID = 1;

                @Override
                protected void doCommit(DefaultTransactionStatus status) {
                    commits.check();
                    super.doCommit(status);
                }
            });
            return factory;
        }

        @Bean
        static KafkaListenerErrorHandler swallow(Probe probe) {
            return (message, failure) -> {
                probe.deadLetters.add((String) message.getPayload());
                return null;
            };
        }
    }

    @KafkaListener(id = "${q}-class", topics = "${q}-class", errorHandler = "swallow")
    static class Handlers {
        @Autowired
        Probe probe;

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY, waitFor = "0")
        @KafkaHandler
        void on(String text) {
            probe.run(text);
        }

        @KafkaHandler
        void onNumber(Long number) {
            probe.run(number.toString());
        }
    }

    static class Retried {
        @Autowired
        Probe probe;

        @Idempotent
        @RetryableTopic(attempts = "2")
        @KafkaListener(id = "${q}-retry", groupId = "${q}-retry", topics = "${q}-retry")
        void on(String text) {
            probe.run(text);
        }

        @DltHandler
        void bury(String text) {
            probe.deadLetters.add(text);
        }

        @Bean
        static TaskScheduler scheduler() {
            return new ThreadPoolTaskScheduler();
        }
    }

    static class Deletes extends AbstractConsumerSeekAware {

        @Autowired
        Probe probe;

        @Idempotent(key = Probe.KEY)
        @KafkaListener(id = "${q}-deletes", topics = "${q}-deletes")
        void onValue(@Payload(required = false) String text, @Header(KafkaHeaders.RECEIVED_KEY) String key) {
            probe.run("value " + key);
        }

        @Idempotent(key = "#message.payload")
        @KafkaListener(id = "${q}-deletes-too", topics = "${q}-deletes")
        void onMessage(Message<?> message) {
            probe.run("message " + message.getHeaders().get(KafkaHeaders.RECEIVED_KEY));
        }
    }

    @Lazy
    static class Late {
        @Autowired
        Probe probe;

        @Idempotent(key = Probe.KEY)
        @KafkaListener(id = "${q}-late", topics = "${q}-late")
        void on(String text) {
            probe.run(text);
        }
    }

    static class Asynchronous {
        @Idempotent
        @KafkaListener(id = "${q}-async", topics = "${q}-async")
        CompletableFuture<String> on(String text) {
            return CompletableFuture.completedFuture(text);
        }
    }
}
