package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.PendingAck;
import dev.forge.idempotent.messaging.PendingCalls;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What one consumer of a container carries from one delivery to the next. */
final class ConsumerState {

    final PendingCalls pendingCalls = new PendingCalls();
    final AckOrder ackOrder = new AckOrder();

    /** How long it has held records since it last had the container poll for that reason. */
    Duration held = Duration.ZERO;

    /** What the listener has just thrown, until the container has dealt with it. */
    @Nullable
    Deferred deferred;

    /** Whether the container must not commit the record that was just refused, since earlier ones may be open. */
    boolean keepsOffset;

    /** The records that it parked last. An error handler may have them delivered again. */
    private Set<String> parked = Set.of();

    private final Map<TopicPartition, Lane> lanes = new HashMap<>();

    static TopicPartition partitionOf(ConsumerRecord<?, ?> record) {
        return new TopicPartition(record.topic(), record.partition());
    }

    void parked(List<ConsumerRecord<?, ?>> records) {
        parked = records.stream().map(RecordIds::placeOf).collect(Collectors.toSet());
    }

    boolean hasParked(ConsumerRecord<?, ?> record) {
        return parked.contains(RecordIds.placeOf(record));
    }

    Lane laneOf(ConsumerRecord<?, ?> record) {
        return lanes.computeIfAbsent(partitionOf(record), partition -> new Lane());
    }

    void revoke(Collection<?> partitions) {
        pendingCalls.clear();
        for (Object partition : partitions) {
            Lane lane = lanes.remove(partition);
            if (lane != null) {
                lane.revoked = true;
                lane.open.values().forEach(PendingAck::lapse);
            }
        }
    }

    void revokeAll() {
        revoke(List.copyOf(lanes.keySet()));
    }

    /** The records of one partition that wait for a manual acknowledgement. */
    static final class Lane {

        final NavigableMap<Long, PendingAck> open = new ConcurrentSkipListMap<>();

        /** Ends when every record that has been delivered is acknowledged or given back. */
        CompletableFuture<?> clear = CompletableFuture.completedFuture(true);

        /** The number of the newest delivery that is acknowledged, under the lock of {@link AckOrder}. */
        long acknowledged;

        volatile boolean revoked;
    }
}
