package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.PendingAck;
import dev.forge.idempotent.messaging.PendingCalls;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What one consumer of a container carries from one delivery to the next. */
final class ConsumerState {

    final PendingCalls pendingCalls = new PendingCalls();
    final AckOrder ackOrder = new AckOrder();

    /** How long it has held records since it last gave some back, which makes the container poll. */
    Duration held = Duration.ZERO;

    /** What the listener has just thrown, until the container has dealt with it. */
    @Nullable
    Deferred deferred;

    /** Whether the container must not commit the record that was just refused, since earlier ones may be open. */
    boolean keepsOffset;

    /** The records that it parked last. An error handler may have them delivered again. */
    private Set<String> parked = Set.of();

    private final Map<TopicPartition, PartitionAcks> partitions = new HashMap<>();

    static TopicPartition partitionOf(ConsumerRecord<?, ?> record) {
        return new TopicPartition(record.topic(), record.partition());
    }

    void parked(List<ConsumerRecord<?, ?>> records) {
        parked = records.stream().map(RecordIds::placeOf).collect(Collectors.toSet());
    }

    boolean hasParked(ConsumerRecord<?, ?> record) {
        return parked.contains(RecordIds.placeOf(record));
    }

    PartitionAcks acksOf(ConsumerRecord<?, ?> record) {
        return partitions.computeIfAbsent(partitionOf(record), partition -> new PartitionAcks());
    }

    void revoke(Collection<?> lost) {
        pendingCalls.clear();
        for (Object each : lost) {
            PartitionAcks partition = partitions.remove(each);
            if (partition != null) {
                partition.revoked = true;
                partition.open.values().forEach(PendingAck::cancelAfterLease);
            }
        }
    }

    void revokeAll() {
        revoke(List.copyOf(partitions.keySet()));
    }
}
