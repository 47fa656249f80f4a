package dev.forge.idempotent.messaging.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.messaging.DeadLetterRoute;
import dev.forge.idempotent.support.Futures;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Copies records to {@code <topic>-dlt} or a binding's dead-letter topic, with clients of its own that connect as a
 * container's consumers do. Each record is read again by its offset: a deserializer cannot be undone, and keeping the
 * bytes would cost every record.
 *
 * <p>Refusals are rare, and come in bursts. So the clients are opened for the first of a burst, and closed soon after it.
 */
final class DeadLetterTopics {

    private static final Log log = LogFactory.getLog(DeadLetterTopics.class);
    private static final String SUFFIX = "-dlt";
    private static final String ERROR = "idempotent-error";
    private static final String REFERENCE = "idempotent-reference";
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration POLL = Duration.ofMillis(100);

    private static final Executor AFTER_BURST =
            CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS, Futures.threadEach("parking"));

    private final Map<String, Object> connection;
    private final @Nullable DeadLetterRoute route;
    private final Set<String> known = new HashSet<>();
    private boolean closing;
    private @Nullable Consumer<byte[], byte[]> reader;
    private @Nullable Producer<byte[], byte[]> writer;

    DeadLetterTopics(Map<String, Object> consumerSettings, @Nullable DeadLetterRoute route) {
        this.route = route;
        // Settings that Kafka does not know stay, since a login handler or a config provider may read them.
        connection = new HashMap<>(consumerSettings);
        connection
                .keySet()
                .removeIf(name -> ConsumerConfig.configNames().contains(name)
                        && !AdminClientConfig.configNames().contains(name));
        connection.remove(AdminClientConfig.CLIENT_ID_CONFIG);
        connection.put(AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG, (int) PATIENCE.toMillis());
        connection.put(AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, (int) PATIENCE.toMillis());
    }

    /**
     * Whether the record is in a dead-letter topic already. A listener whose topic pattern matches those topics would
     * otherwise park it again and again, each time in a new topic.
     */
    boolean holds(ConsumerRecord<?, ?> record, IdempotentException refusal) {
        if (record.headers().lastHeader(ERROR) == null) {
            return false;
        }
        if (route == null) {
            return record.topic().endsWith(SUFFIX);
        }
        String next = topicFor(record, refusal);
        return next.equals(record.topic()) || next.startsWith("error.error.");
    }

    boolean belongToBinding() {
        return route != null;
    }

    String topicFor(ConsumerRecord<?, ?> record, IdempotentException refusal) {
        return route == null ? record.topic() + SUFFIX : route.address().of(record.topic(), record, refusal);
    }

    /** Returns once the broker has confirmed every copy. */
    synchronized void park(List<ConsumerRecord<?, ?>> records, String group, IdempotentException refusal)
            throws ExecutionException, InterruptedException {
        if (!closing) {
            closing = true;
            AFTER_BURST.execute(this::close);
        }
        List<ProducerRecord<byte[], byte[]>> copies = new ArrayList<>();
        for (ConsumerRecord<?, ?> record : records) {
            ProducerRecord<byte[], byte[]> copy = copyOf(record, topicFor(record, refusal));
            describe(copy.headers(), record, group, refusal);
            create(copy.topic());
            copies.add(copy);
        }
        List<Future<?>> confirmations = new ArrayList<>();
        for (ProducerRecord<byte[], byte[]> copy : copies) {
            Future<?> confirmation = writer().send(copy);
            confirmations.add(confirmation);
            if (confirmation.isDone()) {
                // Without the topic each send blocks and fails, which for a batch would outlast the poll interval.
                confirmation.get();
            }
        }
        for (Future<?> confirmation : confirmations) {
            confirmation.get();
        }
    }

    private ProducerRecord<byte[], byte[]> copyOf(ConsumerRecord<?, ?> record, String topic) {
        ConsumerRecord<byte[], byte[]> raw = readAgain(record);
        if (raw != null) {
            return new ProducerRecord<>(topic, null, raw.key(), raw.value(), raw.headers());
        }
        var copy = new ProducerRecord<>(topic, null, bytes(record.key()), bytes(record.value()), record.headers());
        copy.headers().add("idempotent-rebuilt", bytes(true));
        return copy;
    }

    /** Null if retention or compaction has removed the record since it was delivered. */
    private @Nullable ConsumerRecord<byte[], byte[]> readAgain(ConsumerRecord<?, ?> record) {
        Consumer<byte[], byte[]> consumer = reader();
        TopicPartition partition = ConsumerState.partitionOf(record);
        consumer.assign(List.of(partition));
        consumer.seek(partition, record.offset());
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        try {
            while (System.nanoTime() - deadline < 0) {
                var found = consumer.poll(POLL).iterator();
                if (found.hasNext()) {
                    ConsumerRecord<byte[], byte[]> raw = found.next();
                    return raw.offset() == record.offset() ? raw : null;
                }
                if (consumer.position(partition) > record.offset()) {
                    return null;
                }
            }
        } catch (OffsetOutOfRangeException removed) {
            return null;
        }
        throw new TimeoutException("The broker did not serve " + partition + "@" + record.offset());
    }

    /** The origin goes in the headers that Spring Kafka's own dead letters have, or the binder's. */
    private void describe(Headers headers, ConsumerRecord<?, ?> record, String group, IdempotentException refusal) {
        String prefix = belongToBinding() ? "x-" : "kafka_dlt-";
        headers.remove(REFERENCE);
        if (refusal.reference() != null) {
            headers.add(REFERENCE, bytes(refusal.reference()));
        }
        headers.remove(ERROR)
                .add(ERROR, bytes(refusal.code()))
                .add(prefix + "exception-fqcn", bytes(refusal.getClass().getName()))
                .add(prefix + "exception-message", bytes(refusal.getMessage()))
                .add(prefix + "original-topic", bytes(record.topic()))
                .add(prefix + "original-consumer-group", bytes(group))
                .add(
                        prefix + "original-partition",
                        ByteBuffer.allocate(Integer.BYTES)
                                .putInt(record.partition())
                                .array())
                .add(prefix + "original-offset", bytesOfLong(record.offset()))
                .add(prefix + "original-timestamp", bytesOfLong(record.timestamp()));
    }

    /** Brokers in production seldom create a topic on first use. */
    private void create(String topic) throws InterruptedException {
        if (known.add(topic)) {
            try (Admin admin = Admin.create(connection)) {
                admin.createTopics(List.of(new NewTopic(topic, Optional.empty(), Optional.empty())))
                        .all()
                        .get();
            } catch (ExecutionException e) {
                log.debug(topic + " exists or may not be created. The send will tell which.", e);
            }
        }
    }

    private Consumer<byte[], byte[]> reader() {
        if (reader == null) {
            Map<String, Object> settings = new HashMap<>(connection);
            settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
            settings.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 1);
            settings.put(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG, 1);
            settings.put(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 0);
            reader = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        }
        return reader;
    }

    private Producer<byte[], byte[]> writer() {
        if (writer == null) {
            Map<String, Object> settings = new HashMap<>(connection);
            settings.remove(AdminClientConfig.RETRIES_CONFIG);
            settings.put(ProducerConfig.ACKS_CONFIG, "all");
            settings.put(ProducerConfig.LINGER_MS_CONFIG, 0);
            settings.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, PATIENCE.toMillis());
            settings.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, 2 * (int) PATIENCE.toMillis());
            // A record may have fitted its topic only because it was compressed. The broker alone judges the size.
            settings.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, "gzip");
            settings.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, Integer.MAX_VALUE);
            settings.put(ProducerConfig.BUFFER_MEMORY_CONFIG, (long) Integer.MAX_VALUE);
            writer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        }
        return writer;
    }

    /** The next record connects afresh, and creates its topic again. */
    synchronized void close() {
        closing = false;
        known.clear();
        Consumer<?, ?> consumer = reader;
        Producer<?, ?> producer = writer;
        reader = null;
        writer = null;
        try (consumer) {
            if (producer != null) {
                producer.close(Duration.ZERO);
            }
        }
    }

    private static byte @Nullable [] bytes(@Nullable Object value) {
        return value == null || value instanceof byte[]
                ? (byte[]) value
                : value.toString().getBytes(UTF_8);
    }

    private static byte[] bytesOfLong(long value) {
        return ByteBuffer.allocate(Long.BYTES).putLong(value).array();
    }
}
