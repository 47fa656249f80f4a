package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Servers;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.context.annotation.Bean;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.util.function.ThrowingConsumer;
import org.springframework.util.function.ThrowingSupplier;

/** A listener's id and group are the name of its topic. */
final class KafkaBroker implements Broker {

    private static final Supplier<Admin> ADMIN =
            SingletonSupplier.of(() -> Admin.create(Map.of("bootstrap.servers", Servers.kafka())));
    private static final Supplier<KafkaProducer<String, String>> PRODUCER =
            SingletonSupplier.of(() -> new KafkaProducer<>(
                    Map.of("bootstrap.servers", Servers.kafka(), "linger.ms", 0),
                    new StringSerializer(),
                    new StringSerializer()));

    @Override
    public App.Builder application(Class<?>... listeners) {
        return App.of(Stream.concat(Stream.of(listeners), Stream.of(DeadLetters.class))
                        .toArray(Class<?>[]::new))
                .with(Feature.KAFKA)
                .property("spring.kafka.consumer.auto-offset-reset", "earliest")
                .property("spring.kafka.consumer.fetch-max-wait", "50ms")
                .property("spring.kafka.consumer.heartbeat-interval", "300ms")
                .property("spring.kafka.consumer.properties.session.timeout.ms", 4000);
    }

    @Override
    public void create(String topic) {
        create(topic, 1);
    }

    void create(String topic, int partitions) {
        ADMIN.get()
                .createTopics(List.of(new NewTopic(topic, partitions, (short) 1)))
                .all()
                .toCompletionStage()
                .toCompletableFuture()
                .handle((made, failure) -> {
                    assertThat(failure)
                            .matches(cause -> cause == null
                                    || NestedExceptionUtils.getMostSpecificCause(cause)
                                            instanceof TopicExistsException);
                    return true;
                })
                .join();
    }

    @Override
    public void send(String topic, String text) {
        send(List.of(new ProducerRecord<>(topic, text)));
    }

    void send(List<ProducerRecord<String, String>> records) {
        records.stream().map(PRODUCER.get()::send).toList().forEach(ThrowingConsumer.of(Future::get));
    }

    /** All records of a topic with one partition. */
    List<ConsumerRecord<String, String>> read(String topic) {
        var partition = new TopicPartition(topic, 0);
        List<ConsumerRecord<String, String>> records = new ArrayList<>();
        try (var consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", Servers.kafka(), "fetch.max.wait.ms", 10),
                new StringDeserializer(),
                new StringDeserializer())) {
            consumer.assign(List.of(partition));
            consumer.seekToBeginning(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            while (consumer.position(partition) < end) {
                consumer.poll(Duration.ofMillis(100)).forEach(records::add);
            }
        }
        return records;
    }

    /** The error code and the text of each record that is parked for a topic. */
    List<String> parked(String topic) {
        return read(topic + "-dlt").stream()
                .map(record -> header(record, "idempotent-error") + " " + record.value())
                .toList();
    }

    static String header(ConsumerRecord<?, ?> record, String name) {
        var header = record.headers().lastHeader(name);
        return header == null ? null : new String(header.value(), StandardCharsets.UTF_8);
    }

    /** Deletes a topic and the offsets of its group, and creates it empty. */
    void makeAgain(String topic) {
        Probe.soon()
                .ignoreExceptions()
                .untilAsserted(() ->
                        ADMIN.get().deleteConsumerGroups(List.of(topic)).all().get());
        ThrowingSupplier.of(ADMIN.get().deleteTopics(List.of(topic)).all()::get).get();
        create(topic);
    }

    /** Does what retention would. */
    void removeRecords(String topic) {
        ADMIN.get()
                .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(-1)))
                .all()
                .toCompletionStage()
                .toCompletableFuture()
                .join();
    }

    /** Has the broker reject larger records. */
    void limitRecords(String topic, int bytes) {
        var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        var limit = new ConfigEntry("max.message.bytes", String.valueOf(bytes));
        Probe.soon().ignoreExceptions().until(() -> {
            ADMIN.get()
                    .incrementalAlterConfigs(
                            Map.of(resource, List.of(new AlterConfigOp(limit, AlterConfigOp.OpType.SET))))
                    .all()
                    .get();
            var settings = ADMIN.get().describeConfigs(List.of(resource)).all().get();
            return settings.get(resource).get(limit.name()).value().equals(limit.value());
        });
    }

    @Override
    public boolean isDrained(App app, String topic) {
        return lag(topic, 0) == 0;
    }

    long lag(String topic, int number) {
        TopicPartition partition = new TopicPartition(topic, number);
        return ThrowingSupplier.of(() -> {
                    long end = ADMIN.get()
                            .listOffsets(Map.of(partition, OffsetSpec.latest()))
                            .partitionResult(partition)
                            .get()
                            .offset();
                    OffsetAndMetadata committed = ADMIN.get()
                            .listConsumerGroupOffsets(topic)
                            .partitionsToOffsetAndMetadata()
                            .get()
                            .get(partition);
                    return end - (committed == null ? 0 : committed.offset());
                })
                .get();
    }

    @Override
    public MessageListenerContainer container(App app, String topic) {
        return app.bean(KafkaListenerEndpointRegistry.class).getListenerContainer(topic);
    }

    static ConcurrentKafkaListenerContainerFactory<Object, Object> factory(
            ConsumerFactory<Object, Object> consumers, CommonErrorHandler errors) {
        var factory = new ConcurrentKafkaListenerContainerFactory<Object, Object>();
        factory.setConsumerFactory(consumers);
        factory.setCommonErrorHandler(errors);
        return factory;
    }

    static ConcurrentKafkaListenerContainerFactory<Object, Object> factory(
            ConsumerFactory<Object, Object> consumers, CommonErrorHandler errors, AckMode mode) {
        var factory = factory(consumers, errors);
        factory.getContainerProperties().setAckMode(mode);
        return factory;
    }

    /** Kafka's default, ten attempts with no pause, except that the test sees what is given up. */
    static class DeadLetters {

        final Map<Object, Exception> causes = new ConcurrentHashMap<>();

        @Bean
        CommonErrorHandler errors(Probe probe) {
            return new DefaultErrorHandler((record, failure) -> {
                causes.put(String.valueOf(record.value()), failure);
                probe.deadLetters.add(String.valueOf(record.value()));
            });
        }
    }
}
