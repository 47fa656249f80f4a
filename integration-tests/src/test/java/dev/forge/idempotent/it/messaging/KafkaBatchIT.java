package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.handler.annotation.Header;

class KafkaBatchIT extends BatchContract<KafkaBroker> {

    KafkaBatchIT() {
        super(new KafkaBroker(), List.of("manual", "partial", "filtered"), Batches.class);
    }

    @Test
    void failureInTheMiddleKeepsWhatCameBefore() {
        String[] all = messages(4);
        app.bean(Elsewhere.class).pay(all[0], () -> {});
        probe.nextRun(all[2], () -> {
            throw new BatchListenerFailedException("The second item of the method's list fails", 1);
        });
        sendTogether("batch", all);
        assertConsumed("batch", all[3], 1);
        assertThat(probe.runs).filteredOn(List.of(all)::contains).containsExactly(all[1], all[2], all[2], all[3]);
        assertThat(probe.deliveries(all[1])).isOne();
    }

    @Test
    void handlersOwnRetriesAreNotUsedUpByABusyItem() {
        String[] all = messages(2);
        Elsewhere.Attempt busy = Elsewhere.begin(app, all[1]);
        try (busy) {
            probe.failOnce(all[0]);
            sendTogether("batch", all);
            probe.awaitDeliveries(all[1], 12);
        }
        assertConsumed("batch", all[1], 1);
        assertConsumed("batch", all[0], 2);
    }

    @Test
    void nackCountsInTheMethodsList() {
        String[] all = messages(3);
        app.bean(Elsewhere.class).pay(all[0], () -> {});
        probe.failOnce(all[2]);
        sendTogether("manual", all);
        assertConsumed("manual", all[2], 2);
        assertThat(probe.deliveries(all[1])).isOne();
    }

    @Test
    void partialAcknowledgementCountsInTheMethodsListAndOutlastsAnException() {
        String[] all = messages(4);
        app.bean(Elsewhere.class).pay(all[0], () -> {});
        CompletableFuture<Long> uncommitted = new CompletableFuture<>();
        probe.nextRun(all[2], () -> {
            uncommitted.complete(broker.lag(queue("partial"), 0));
            throw new IllegalStateException("The test fails the second item of the method's list");
        });
        sendTogether("partial", all[0], all[1], all[2], all[3], all[1]);
        assertConsumed("partial", all[3], 1);
        assertThat(uncommitted).isCompletedWithValue(3L);
        assertThat(probe.runs).filteredOn(List.of(all)::contains).containsExactly(all[1], all[2], all[2], all[3]);
    }

    @Test
    void manualAcknowledgementLeavesOutWhatComesAgain() {
        String[] all = messages(2);
        Elsewhere.Attempt busy = Elsewhere.begin(app, all[1]);
        try (busy) {
            sendTogether("manual", all);
            probe.awaitDeliveries(all[1], 3);
            Probe.soon().until(() -> broker.lag(queue("manual"), 0) == 1);
        }
        assertConsumed("manual", all[1], 1);
        send("manual", all[0], all[0]);
        assertConsumed("manual", all[0], 1);
    }

    @Test
    void idsAndHeadersStayInStepBehindTheApplicationsFilter() {
        sendTogether("filtered", "noise", text, "noise", text);
        awaitDrained("filtered");
        assertThat(probe.runs).contains(text + "@1", text + "@3");
        probe.loseAcknowledgement(List.of(text).toString());
        send("filtered", text);
        probe.awaitDeliveries(text, 4);
        assertConsumed("filtered", text + "@4", 1);
    }

    static class Batches {
        @Autowired
        Probe probe;

        @Idempotent(name = Elsewhere.PAY, key = Probe.ITEM_KEY, waitFor = "0")
        @KafkaListener(id = "${q}-batch", topics = "${q}-batch", batch = "true")
        @KafkaListener(id = "${q}-other", topics = "${q}-other", batch = "true")
        void on(List<String> texts) {
            texts.forEach(probe::run);
        }

        @Idempotent(name = Elsewhere.PAY, key = Probe.ITEM_KEY, waitFor = "0")
        @KafkaListener(id = "${q}-manual", topics = "${q}-manual", batch = "true", containerFactory = "manual")
        void onManual(List<String> texts, Acknowledgment ack) {
            for (int i = 0; i < texts.size(); i++) {
                try {
                    probe.run(texts.get(i));
                } catch (IllegalStateException failed) {
                    ack.nack(i, Duration.ZERO);
                    return;
                }
            }
            ack.acknowledge();
        }

        @Idempotent(name = Elsewhere.PAY, key = Probe.ITEM_KEY)
        @KafkaListener(id = "${q}-partial", topics = "${q}-partial", batch = "true", containerFactory = "immediate")
        void onPartial(List<String> texts, Acknowledgment ack) {
            for (int i = 0; i < texts.size(); i++) {
                probe.run(texts.get(i));
                ack.acknowledge(i);
            }
        }

        @Idempotent
        @KafkaListener(id = "${q}-filtered", topics = "${q}-filtered", batch = "true", filter = "quiet")
        void onFiltered(List<String> texts, @Header(KafkaHeaders.OFFSET) List<Long> offsets) {
            for (int i = 0; i < texts.size(); i++) {
                probe.run(texts.get(i) + "@" + offsets.get(i));
            }
        }

        @Bean
        static KafkaListenerContainerFactory<?> manual(
                ConsumerFactory<Object, Object> consumers, CommonErrorHandler errors) {
            return KafkaBroker.factory(consumers, errors, AckMode.MANUAL);
        }

        @Bean
        static KafkaListenerContainerFactory<?> immediate(
                ConsumerFactory<Object, Object> consumers, CommonErrorHandler errors) {
            return KafkaBroker.factory(consumers, errors, AckMode.MANUAL_IMMEDIATE);
        }

        @Bean
        static RecordFilterStrategy<Object, Object> quiet() {
            return new RecordFilterStrategy<>() {
                @Override
                public boolean filter(ConsumerRecord<Object, Object> record) {
                    return "noise".equals(record.value());
                }

                @Override
                public List<ConsumerRecord<Object, Object>> filterBatch(List<ConsumerRecord<Object, Object>> records) {
                    return records.stream().filter(record -> !filter(record)).toList();
                }
            };
        }
    }
}
