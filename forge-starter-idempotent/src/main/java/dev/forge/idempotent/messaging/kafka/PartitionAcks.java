package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.PendingAck;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;

/** The manual acknowledgements of one partition, while one consumer has it. */
final class PartitionAcks {

    /** The records that wait for theirs, by offset. */
    final NavigableMap<Long, PendingAck> open = new ConcurrentSkipListMap<>();

    /** Ends when every record that has been delivered is acknowledged or given back. */
    CompletableFuture<?> allSettled = CompletableFuture.completedFuture(true);

    /** The number of the newest delivery that is acknowledged, under the lock of {@link AckOrder}. */
    long acknowledged;

    volatile boolean revoked;
}
