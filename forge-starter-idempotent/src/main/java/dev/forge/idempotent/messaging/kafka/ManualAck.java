package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.Delivery;
import dev.forge.idempotent.messaging.Envelope;
import dev.forge.idempotent.messaging.PendingAck;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.support.Acknowledgment;

/**
 * What a listener in manual mode acknowledges with. It settles the keys along with the offsets, and acknowledges
 * duplicates for the listener, but only once that commits no earlier record that is still open.
 */
@SuppressWarnings("FutureReturnValueIgnored") // An acknowledgement's outcome never fails.
final class ManualAck implements Acknowledgment {

    private record Open(Envelope envelope, PartitionAcks partition, long offset, PendingAck pendingAck) {}

    private final Acknowledgment real;
    private final KafkaDelivery delivery;
    private final List<Open> records = new ArrayList<>();
    private final AckOrder order;
    private final long number;
    private boolean nacked;
    private boolean partial;

    ManualAck(Acknowledgment real, KafkaDelivery delivery, ConsumerState state) {
        this.real = real;
        this.delivery = delivery;
        this.order = state.ackOrder;
        this.number = order.next();
        for (Envelope envelope : delivery.envelopes()) {
            ConsumerRecord<?, ?> record =
                    delivery.recordsFrom(envelope.position()).get(0);
            Open open = new Open(
                    envelope, state.acksOf(record), record.offset(), Objects.requireNonNull(envelope.pendingAck()));
            records.add(open);
            PendingAck replaced = open.partition.open.put(open.offset, open.pendingAck);
            if (replaced != null) {
                // The consumer has gone back. One acknowledgement of the offset serves both deliveries.
                open.pendingAck.outcome().thenAccept(confirmed -> settle(replaced, confirmed));
            }
            open.pendingAck.outcome().thenRun(() -> open.partition.open.remove(open.offset, open.pendingAck));
        }
    }

    @Override
    public void acknowledge() {
        try {
            // The container's acknowledgement covers the whole batch, also records that the method was not given.
            if (end() == records.size() || isDeadLetter()) {
                commit();
            }
        } finally {
            confirmBefore(end());
        }
    }

    @Override
    public void acknowledge(int index) {
        int position = index == delivery.given().size() - 1 ? end() - 1 : positionOf(index);
        real.acknowledge(position);
        partial = true;
        order.covered(number, partitionsBefore(position + 1));
        delivery.acknowledgedThrough(index);
        confirmBefore(position + 1);
    }

    @Override
    public void nack(Duration sleep) {
        real.nack(sleep);
        nacked = true;
        cancelFrom(0);
    }

    @Override
    public void nack(int index, Duration sleep) {
        int position = positionOf(index);
        real.nack(position, sleep);
        order.covered(number, partitionsBefore(position));
        nacked = true;
        confirmBefore(position);
        cancelFrom(position);
    }

    @Override
    public boolean isOutOfOrderCommit() {
        return SpringKafka.commitsOutOfOrder(real, delivery.subscription);
    }

    boolean isNacked() {
        return nacked;
    }

    /** The listener has thrown, so the error handler decides about the records. */
    void failed() {
        cancelFrom(0);
    }

    /** Whether nothing that was delivered before waits for its acknowledgement, so that a commit skips no work. */
    boolean hasNoEarlierOpenRecord() {
        return records.stream().allMatch(open -> open.partition.allSettled.isDone());
    }

    /** The one record is parked. Like a duplicate, it is acknowledged once those before it are. */
    void parked() {
        PartitionAcks partition = records.get(0).partition;
        partition.allSettled = partition
                .allSettled
                .thenRun(() -> {
                    if (!partition.revoked) {
                        commit();
                    }
                })
                .handle((value, failure) -> true);
    }

    /** The listener has returned. Tells whether all that precedes a halt is acknowledged by now. */
    boolean returned() {
        cancelFrom(end());
        List<Open> dealtWith = records.subList(0, end());
        List<PartitionAcks> partitions = partitionsBefore(end());
        boolean skipped = dealtWith.stream().allMatch(open -> open.envelope.original() != null);
        CompletableFuture<?> earlier = isOutOfOrderCommit()
                ? Futures.all(Stream.empty())
                : Futures.all(partitions.stream().map(partition -> partition.allSettled));
        CompletableFuture<?> settled;
        if (skipped && !dealtWith.isEmpty()) {
            List<CompletableFuture<Boolean>> originals = dealtWith.stream()
                    .map(open -> Objects.requireNonNull(open.envelope.original()))
                    .toList();
            settled = CompletableFuture.allOf(earlier, Futures.all(originals.stream()))
                    .thenRun(() -> {
                        if (originals.stream().allMatch(CompletableFuture::join)
                                && partitions.stream().noneMatch(partition -> partition.revoked)) {
                            acknowledge();
                        }
                    });
        } else {
            settled = CompletableFuture.allOf(
                    earlier, Futures.all(dealtWith.stream().map(open -> open.pendingAck.outcome())));
        }
        // A commit that failed must not keep later duplicates from being acknowledged.
        CompletableFuture<?> ended = settled.handle((value, failure) -> true);
        partitions.forEach(partition -> partition.allSettled = ended);
        return dealtWith.stream().allMatch(open -> open.pendingAck.outcome().getNow(false));
    }

    private void commit() {
        if (isOutOfOrderCommit() || delivery.subscription.transacted()) {
            // The container puts these in order itself, or needs them on the thread of its transaction.
            real.acknowledge();
        } else {
            // Only the consumer's thread may finish a batch that is acknowledged in part.
            order.acknowledge(
                    real, number, partitionsBefore(records.size()), delivery.subscription.commitsAtOnce() && !partial);
        }
    }

    private List<PartitionAcks> partitionsBefore(int position) {
        return records.subList(0, position).stream()
                .map(Open::partition)
                .distinct()
                .toList();
    }

    /** Whether the application's error handler has the one record that was refused, and may acknowledge it. */
    private boolean isDeadLetter() {
        Delivery.Halt halt = delivery.halt();
        return halt != null && !halt.defers() && !delivery.isBatch();
    }

    private int end() {
        Delivery.Halt halt = delivery.halt();
        return halt == null ? records.size() : halt.position();
    }

    private int positionOf(int index) {
        return delivery.given().get(index).position();
    }

    /** Committing an offset commits all before it. */
    private void confirmBefore(int position) {
        for (Open open : records.subList(0, position)) {
            if (!isOutOfOrderCommit()) {
                open.partition.open.headMap(open.offset, false).values().forEach(PendingAck::confirm);
            }
            open.pendingAck.confirm();
        }
    }

    private void cancelFrom(int position) {
        records.subList(position, records.size()).forEach(open -> open.pendingAck.cancel());
    }

    private static void settle(PendingAck pendingAck, boolean confirmed) {
        if (confirmed) {
            pendingAck.confirm();
        } else {
            pendingAck.cancelAfterLease();
        }
    }
}
