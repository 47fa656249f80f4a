package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.support.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.springframework.kafka.support.Acknowledgment;

/**
 * Keeps one consumer's manual acknowledgements from moving a committed offset back. On a quiet partition the old offset
 * would stay, and a restart after the keys had expired would run the later records again.
 */
final class AckOrder {

    /** Only another thread can join the container's queue. A shared pool's threads might all wait for our lock. */
    private static final Executor OTHER_THREAD = Executors.newCachedThreadPool(Futures.daemons("ack"));

    private final Thread consumer = Thread.currentThread();
    private long deliveries;
    private boolean queued;

    /** Numbers the deliveries, on the consumer's thread. Offsets would not do, since a consumer can seek back. */
    long next() {
        return ++deliveries;
    }

    /**
     * Passes an acknowledgement on, unless those of later deliveries have covered it, or its partitions have gone to
     * a consumer that may be further on.
     *
     * @param overtakes whether the container would commit it at once on the consumer's thread, and so ahead of those
     *     from other threads, which it queues until the next poll
     */
    synchronized void acknowledge(
            Acknowledgment real, long delivery, List<PartitionAcks> partitions, boolean overtakes) {
        if (!partitions.isEmpty()
                && partitions.stream().allMatch(partition -> partition.revoked || partition.acknowledged > delivery)) {
            return;
        }
        boolean onConsumer = Thread.currentThread().equals(consumer);
        queued |= !onConsumer;
        if (onConsumer && queued && overtakes) {
            CompletableFuture.runAsync(real::acknowledge, OTHER_THREAD).join();
        } else {
            real.acknowledge();
        }
        covered(delivery, partitions);
    }

    /** The container has been told to commit records of this delivery in these partitions. */
    synchronized void covered(long delivery, List<PartitionAcks> partitions) {
        partitions.forEach(partition -> partition.acknowledged = Math.max(partition.acknowledged, delivery));
    }
}
