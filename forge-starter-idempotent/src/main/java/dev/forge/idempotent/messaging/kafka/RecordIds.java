package dev.forge.idempotent.messaging.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.support.KafkaHeaders;

/**
 * A record's id is its place in its topic. On a retry topic it is the place that the record first failed at.
 *
 * <p>Spring puts that place in the {@code kafka_original-*} headers, but only if the record has none. A record that was
 * made with another's headers has inherited them, and they name that other record. So where a record has such headers,
 * one more says what its id really is.
 */
final class RecordIds {

    /** The record's id. It is empty while the listener runs, so a copy that the listener sends is known by its own place. */
    private static final String ORIGIN = "idempotent_origin";

    private static final byte[] EMPTY = {};

    private RecordIds() {}

    static String placeOf(ConsumerRecord<?, ?> record) {
        return place(record.topic(), record.partition(), record.offset(), record.timestamp());
    }

    /** The id of a record on a retry topic. */
    static String ofRetried(ConsumerRecord<?, ?> record) {
        if (record.headers().lastHeader(ORIGIN) != null) {
            byte[] origin = header(record, ORIGIN);
            return origin.length == 0 ? placeOf(record) : new String(origin, UTF_8);
        }
        byte[] topic = header(record, KafkaHeaders.ORIGINAL_TOPIC);
        ByteBuffer partition = ByteBuffer.wrap(header(record, KafkaHeaders.ORIGINAL_PARTITION));
        ByteBuffer offset = ByteBuffer.wrap(header(record, KafkaHeaders.ORIGINAL_OFFSET));
        ByteBuffer timestamp = ByteBuffer.wrap(header(record, KafkaHeaders.ORIGINAL_TIMESTAMP));
        boolean whole = topic.length > 0
                && partition.remaining() == Integer.BYTES
                && offset.remaining() == Long.BYTES
                && timestamp.remaining() == Long.BYTES;
        return whole
                ? place(new String(topic, UTF_8), partition.getInt(), offset.getLong(), timestamp.getLong())
                : placeOf(record);
    }

    /**
     * What shows that a record is not the one that had its place and its timestamp, in a topic that was made again. Of
     * a value that the deserializer has made into an object, only the size is sure to be the same after a deploy.
     */
    static Object contentOf(ConsumerRecord<?, ?> record) {
        return List.of(
                bytesOrSize(record.key(), record.serializedKeySize()),
                bytesOrSize(record.value(), record.serializedValueSize()));
    }

    private static Object bytesOrSize(@Nullable Object deserialized, int size) {
        Object raw = deserialized instanceof String text ? text.getBytes(UTF_8) : deserialized;
        return raw instanceof byte[] bytes && bytes.length == size ? bytes : size;
    }

    /** Before the listener runs. */
    static void mark(ConsumerRecord<?, ?> record) {
        setOrigin(record, EMPTY);
    }

    /** After it has run, and before a recoverer can copy the record to the next topic. */
    static void keep(ConsumerRecord<?, ?> record, String id) {
        setOrigin(record, id.getBytes(UTF_8));
    }

    private static void setOrigin(ConsumerRecord<?, ?> record, byte[] value) {
        if (record.headers().lastHeader(KafkaHeaders.ORIGINAL_OFFSET) != null
                || record.headers().lastHeader(ORIGIN) != null) {
            record.headers().remove(ORIGIN).add(ORIGIN, value);
        }
    }

    /** The timestamp tells apart the records of a topic that was deleted and made again. */
    private static String place(String topic, int partition, long offset, long timestamp) {
        return topic + "/" + partition + "/" + offset + "/" + timestamp;
    }

    private static byte[] header(ConsumerRecord<?, ?> record, String name) {
        Header header = record.headers().lastHeader(name);
        return header == null || header.value() == null ? EMPTY : header.value();
    }
}
