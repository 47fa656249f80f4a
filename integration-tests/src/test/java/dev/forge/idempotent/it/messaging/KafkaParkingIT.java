package dev.forge.idempotent.it.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Deserializer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.KafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.CommonLoggingErrorHandler;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.retrytopic.DltStrategy;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.backoff.FixedBackOff;

/** An application with no error handler bean, as Boot makes it. */
class KafkaParkingIT extends BrokerTest<KafkaBroker> {

    KafkaParkingIT() {
        super(
                new KafkaBroker(),
                List.of(
                        "plain",
                        "mixed",
                        "receipts",
                        "removed",
                        "circle-dlt",
                        "lossy",
                        "held",
                        "manual",
                        "tx",
                        "batch",
                        "logged",
                        "own",
                        "retry",
                        "late",
                        "all",
                        "all-tx"),
                Methods.class,
                ContainerContract.Acks.class,
                ContainerContract.Commits.class);
    }

    @Override
    App.Builder application(Class<?>... sources) {
        return App.of(Stream.concat(Stream.of(sources), Stream.of(Elsewhere.class, Probe.Watching.class))
                        .toArray(Class<?>[]::new))
                .with(Feature.KAFKA)
                .redis(redis)
                .property("q", prefix)
                .property("spring.kafka.consumer.auto-offset-reset", "earliest")
                .property("spring.kafka.consumer.fetch-max-wait", "100ms")
                .property("idempotent.on-unavailable", "fail")
                .property("idempotent.redis.timeout", "10s");
    }

    private static String keyless() {
        return ":" + Probe.unique();
    }

    /** Waits until all is committed, which must not be before the refused records are parked. */
    private List<String> parked(String name) {
        awaitDrained(name);
        return broker.parked(queue(name));
    }

    @Test
    void everyMessageOfAMixedRunIsWorkedOnceOrParked() {
        Elsewhere service = app.bean(Elsewhere.class);
        String conflict = text + "0";
        String keyless = keyless();
        String unknown = message();
        probe.nextRun(unknown, () -> {
            throw new CancellationException();
        });
        String credit = message();
        List<String> crediting = List.of(message(), message());
        crediting.forEach(each -> probe.nextRun(each, () -> service.add(credit, () -> probe.run(credit))));
        String held = message();
        AtomicReference<Object> argument = new AtomicReference<>(Thread.currentThread());
        probe.everyRun(held, () -> service.add(argument.get(), () -> probe.run("after " + held)));
        String last = message();
        String charged = message();
        probe.failOnce("receipt " + charged);

        send("mixed", text, conflict, text, keyless, unknown, crediting.get(0), crediting.get(1), held, last);
        send("receipts", charged);
        probe.awaitDeliveries(held, 3);
        assertThat(probe.runs(last)).isZero();
        argument.set("what can be hashed");

        assertThat(parked("mixed"))
                .containsExactly("conflict " + conflict, "key_missing " + keyless, "outcome_unknown " + unknown);
        awaitDrained("receipts");
        assertThat(probe.runs)
                .containsOnlyOnce(text, unknown, crediting.get(0), crediting.get(1), "after " + held, last, charged)
                .doesNotContain(conflict, keyless);
        assertThat(probe.runs(credit)).isEqualTo(2);
        assertThat(probe.runs("receipt " + charged))
                .as("one that fails, and its retry")
                .isEqualTo(2);
    }

    @Test
    void recordThatTheBrokerHasRemovedIsParkedAsItWasDelivered() {
        probe.nextRun(text, () -> {
            broker.removeRecords(queue("removed"));
            app.bean(Elsewhere.class).pay(keyless(), () -> {});
        });
        send("removed", text);
        assertThat(parked("removed")).containsExactly("key_missing " + text);
        assertThat(KafkaBroker.header(broker.read(queue("removed-dlt")).get(0), "idempotent-rebuilt"))
                .isEqualTo("true");
    }

    @Test
    void recordThatIsParkedAlreadyStaysWhereItIs() {
        var record = new ProducerRecord<String, String>(queue("circle-dlt"), keyless());
        record.headers().add("idempotent-error", "key_missing".getBytes(UTF_8));
        broker.create(queue("circle-dlt-dlt"));
        broker.send(List.of(record));
        assertThat(parked("circle-dlt")).isEmpty();
    }

    @Test
    void recordIsParkedAsItCameWhateverTheDeserializerMadeOfIt() {
        var record = new ProducerRecord<>(queue("lossy"), "Key", ":Mixed Case");
        record.headers().add("trace", "7".getBytes(UTF_8));
        broker.send(List.of(record));
        awaitDrained("lossy");

        assertThat(probe.deliveries(":MIXED CASE")).isOne();
        assertThat(broker.read(queue("lossy-dlt"))).singleElement().satisfies(parked -> {
            assertThat(parked.key()).isEqualTo("Key");
            assertThat(parked.value()).isEqualTo(":Mixed Case");
            assertThat(KafkaBroker.header(parked, "trace")).isEqualTo("7");
            assertThat(KafkaBroker.header(parked, "idempotent-error")).isEqualTo("key_missing");
            assertThat(KafkaBroker.header(parked, "idempotent-reference")).isNotBlank();
            assertThat(KafkaBroker.header(parked, KafkaHeaders.DLT_ORIGINAL_TOPIC))
                    .isEqualTo(queue("lossy"));
        });
    }

    @Test
    void recordThatCannotBeParkedIsHeldUntilItCan() {
        String keyless = keyless();
        broker.create(queue("held-dlt"));
        broker.limitRecords(queue("held-dlt"), 10);
        long began = System.nanoTime();
        send("held", keyless, text);
        probe.awaitDeliveries(keyless, 3);

        assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThan(Duration.ofMillis(1900));
        assertThat(broker.lag(queue("held"), 0)).isEqualTo(2);
        broker.limitRecords(queue("held-dlt"), 100_000);
        assertThat(parked("held")).containsExactly("key_missing " + keyless);
        assertThat(probe.runs(text)).isOne();
    }

    @Test
    void parkedRecordIsNotCommittedAheadOfOneThatIsOpen() {
        String keyless = keyless();
        broker.create(queue("manual-dlt"));
        send("manual", text, keyless);
        Probe.soon().until(() -> !broker.parked(queue("manual")).isEmpty());
        await().during(Duration.ofMillis(500)).until(() -> broker.lag(queue("manual"), 0) == 2);
        app.bean(ContainerContract.Acks.class).acknowledge(text);
        assertThat(parked("manual")).containsExactly("key_missing " + keyless);
    }

    @Test
    void transactedContainerParksAndCommits() {
        String keyless = keyless();
        send("tx", text, keyless);
        assertThat(parked("tx")).containsExactly("key_missing " + keyless);
        assertThat(probe.runs(text)).isOne();
    }

    @Test
    void batchLosesNeitherItsRefusedRecordNorThoseAfterIt() {
        for (String name : List.of("batch", "logged")) {
            String keyless = keyless();
            String before = message();
            String after = message();
            sendTogether(name, before, keyless, after);
            assertThat(parked(name)).containsExactly("key_missing " + keyless);
            assertThat(probe.runs).containsOnlyOnce(before, after);
        }
    }

    @Test
    void unguardedBatchIsParkedWhole() {
        for (String name : List.of("all", "all-tx")) {
            String keyless = keyless();
            String after = message();
            sendTogether(name, keyless, after);
            assertThat(parked(name)).containsExactly("key_missing " + keyless, "key_missing " + after);
        }
    }

    @Test
    void refusalOfAServiceUnderAnUnguardedListenerIsParked() {
        String conflict = text + "0";
        send("plain", text, conflict);
        assertThat(parked("plain")).containsExactly("conflict " + conflict);
    }

    @Test
    void retryTopicsWithNoDeadLetterTopicPark() {
        String keyless = keyless();
        send("retry", keyless);
        assertThat(parked("retry")).containsExactly("key_missing " + keyless);
    }

    @Test
    void applicationsOwnDeadLetterTopicGetsTheOnlyCopy() {
        String keyless = keyless();
        broker.create(queue("own-dlt"));
        send("own", keyless);
        assertThat(parked("own")).containsExactly("null " + keyless);
    }

    @Test
    void errorHandlerThatIsSetLaterDoesNotSkipAHeldRecord() {
        var container = (AbstractMessageListenerContainer<?, ?>) broker.container(app, queue("late"));
        container.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(0, 0)));
        container.start();
        sendWhileBusy("late", 3, text);
        assertConsumed("late", text, 1);
    }

    @Test
    void propertyLeavesRefusalsToTheErrorHandler() {
        String own = Probe.unique();
        broker.create(own + "-key");
        broker.create(own + "-key-dlt");
        broker.send(own + "-key", keyless());
        try (App off = application(KafkaIT.ByKey.class)
                .properties(Map.of("q", own, "hold", "0", "idempotent.listener.park-refused", false))
                .bean("probe", probe)
                .start()) {
            Probe.soon().until(() -> broker.isDrained(off, own + "-key"));
            assertThat(broker.parked(own + "-key")).isEmpty();
        }
    }

    @Test
    void methodBehindNoContainerFailsAtStartUnlessTheStarterIsOff() {
        assertRefusedAtStart(application(Hidden.class), "no container that can be guarded");
        try (App off =
                application(Hidden.class).property("idempotent.enabled", false).start()) {
            assertThat(off.context().isRunning()).isTrue();
        }
    }

    @Test
    void failedHookLeavesAListenerUnguardedWhileTheStarterIsOff() {
        String own = Probe.unique();
        broker.create(own + "-key");
        try (App off = application(KafkaIT.ByKey.class)
                .properties(Map.of("q", own, "hold", "0", "idempotent.enabled", false))
                .property("spring.kafka.consumer.enable-auto-commit", true)
                .bean("probe", probe)
                .start()) {
            off.bean(GlobalSwitch.class).set(true);
            broker.send(own + "-key", text);
            broker.send(own + "-key", text);
            probe.awaitRuns(text, 2);
        }
    }

    /** Nothing leads back from its value to the bytes. */
    public static class Shouting implements Deserializer<String> {
        @Override
        public String deserialize(String topic, byte[] data) {
            return new String(data, UTF_8).toUpperCase(Locale.ROOT);
        }
    }

    static class Methods {
        @Autowired
        Probe probe;

        @Autowired
        ContainerContract.Acks acks;

        @Autowired
        Elsewhere service;

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY, waitFor = "0")
        @KafkaListener(
                id = "${q}-lossy",
                topics = "${q}-lossy",
                properties = "value.deserializer=dev.forge.idempotent.it.messaging.KafkaParkingIT$Shouting")
        @KafkaListener(id = "${q}-held", topics = "${q}-held")
        @KafkaListener(id = "${q}-late", topics = "${q}-late", autoStartup = "false")
        @KafkaListener(id = "${q}-tx", topics = "${q}-tx", containerFactory = "transacted")
        @KafkaListener(id = "${q}-own", topics = "${q}-own", containerFactory = "publishing")
        void on(String text) {
            probe.run(text);
        }

        @Idempotent(key = Probe.KEY)
        @RetryableTopic(attempts = "2", dltStrategy = DltStrategy.NO_DLT)
        @KafkaListener(id = "${q}-retry", groupId = "${q}-retry", topics = "${q}-retry")
        void onRetried(String text) {
            probe.run(text);
        }

        @Idempotent(key = Probe.KEY)
        @KafkaListener(id = "${q}-manual", topics = "${q}-manual", containerFactory = "manual")
        void onManual(String text, Acknowledgment ack) {
            acks.received(text, ack::acknowledge, () -> ack.nack(Duration.ZERO));
        }

        @Idempotent(key = Probe.ITEM_KEY)
        @KafkaListener(id = "${q}-batch", topics = "${q}-batch", batch = "true")
        @KafkaListener(id = "${q}-logged", topics = "${q}-logged", batch = "true", containerFactory = "logging")
        void onBatch(List<String> texts) {
            texts.forEach(probe::run);
        }

        @Idempotent(key = Probe.KEY, keepOn = CancellationException.class)
        @KafkaListener(id = "${q}-mixed", topics = "${q}-mixed")
        @KafkaListener(id = "${q}-removed", topics = "${q}-removed")
        @KafkaListener(id = "${q}-circle-dlt", topics = "${q}-circle-dlt")
        void onMixed(String text) {
            probe.run(text);
        }

        @KafkaListener(id = "${q}-receipts", topics = "${q}-receipts")
        void onCharge(String text) {
            service.pay(text, () -> probe.run(text));
            probe.run("receipt " + text);
        }

        @KafkaListener(id = "${q}-plain", topics = "${q}-plain")
        void onPlain(String text) {
            service.pay(text, () -> probe.run(text));
        }

        @KafkaListener(id = "${q}-all", topics = "${q}-all", batch = "true")
        @KafkaListener(id = "${q}-all-tx", topics = "${q}-all-tx", batch = "true", containerFactory = "transacted")
        void onPlainBatch(List<String> texts) {
            texts.forEach(text -> service.pay(text, () -> probe.run(text)));
        }

        @Bean
        static KafkaListenerContainerFactory<?> manual(ConsumerFactory<Object, Object> consumers) {
            return KafkaBroker.factory(consumers, null, AckMode.MANUAL);
        }

        @Bean
        static KafkaListenerContainerFactory<?> logging(ConsumerFactory<Object, Object> consumers) {
            return KafkaBroker.factory(consumers, new CommonLoggingErrorHandler());
        }

        @Bean
        static KafkaListenerContainerFactory<?> publishing(
                ConsumerFactory<Object, Object> consumers, KafkaTemplate<Object, Object> template) {
            return KafkaBroker.factory(consumers, new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template)));
        }

        @Bean
        static KafkaListenerContainerFactory<?> transacted(
                ConsumerFactory<Object, Object> consumers, ContainerContract.Commits commits) {
            return KafkaContainersIT.Methods.transacted(consumers, commits);
        }

        @Bean
        static TaskScheduler scheduler() {
            return new ThreadPoolTaskScheduler();
        }
    }

    /** Its container's listener is wrapped so that the method cannot be seen. */
    static class Hidden {
        @Idempotent
        @KafkaListener(id = "${q}-hidden", topics = "${q}-hidden", containerFactory = "hiding", autoStartup = "false")
        void on(String text) {}

        @Bean
        @SuppressWarnings("unchecked")
        static KafkaListenerContainerFactory<?> hiding(ConsumerFactory<Object, Object> consumers) {
            var factory = KafkaBroker.factory(consumers, null);
            factory.setContainerCustomizer(container -> {
                var own = (MessageListener<Object, Object>)
                        container.getContainerProperties().getMessageListener();
                container.setupMessageListener((MessageListener<Object, Object>)
                        (ConsumerRecord<Object, Object> record) -> own.onMessage(record, null, null));
            });
            return factory;
        }
    }
}
