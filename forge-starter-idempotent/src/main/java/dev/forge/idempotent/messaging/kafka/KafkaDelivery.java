package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.Delivery;
import dev.forge.idempotent.messaging.Envelope;
import dev.forge.idempotent.messaging.PendingAck;
import dev.forge.idempotent.messaging.PendingCalls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.support.KafkaNull;

/** A record, or the records of a batch. */
final class KafkaDelivery extends Delivery {

    /** The listener's own work needs the rest of the time between two polls. */
    private static final int HOLDS_PER_POLL_INTERVAL = 4;

    final Subscription subscription;
    private final ConsumerState state;
    private final List<ConsumerRecord<?, ?>> records = new ArrayList<>();
    private final List<String> ids = new ArrayList<>();
    private final List<Envelope> envelopes = new ArrayList<>();
    private volatile List<Envelope> given = envelopes;
    private int acknowledged;

    KafkaDelivery(Subscription subscription, ConsumerState state, Object data, boolean manual) {
        super(subscription.methods(), data instanceof Iterable, subscription.transacted());
        this.subscription = subscription;
        this.state = state;
        for (Object each : data instanceof Iterable<?> several ? several : List.of(data)) {
            ConsumerRecord<?, ?> record = (ConsumerRecord<?, ?>) each;
            String id = subscription.retryTopic() ? RecordIds.ofRetried(record) : RecordIds.placeOf(record);
            ids.add(id);
            envelopes.add(
                    new Envelope(records.size(), id, true, subscription.group(), manual ? new PendingAck() : null));
            records.add(record);
        }
    }

    @Override
    protected void markIds() {
        if (subscription.hasRetryTopics()) {
            records.forEach(RecordIds::mark);
        }
    }

    /** Also a consumed record can still go to a retry topic, if its transaction fails. */
    @Override
    protected void attemptEnded(boolean consumed) {
        if (subscription.hasRetryTopics()) {
            envelopes.forEach(
                    envelope -> RecordIds.keep(records.get(envelope.position()), ids.get(envelope.position())));
        }
    }

    List<ConsumerRecord<?, ?>> recordsFrom(int position) {
        return records.subList(position, records.size());
    }

    /** The messages in the method's list. */
    List<Envelope> given() {
        return given;
    }

    @Override
    protected List<Envelope> envelopes() {
        return envelopes;
    }

    @Override
    protected boolean isStopping() {
        return !subscription.container().isRunning() || subscription.container().isPauseRequested();
    }

    @Override
    protected Duration patience(Duration waitFor, boolean declared) {
        Duration left = subscription
                .maxPollInterval()
                .dividedBy(HOLDS_PER_POLL_INTERVAL)
                .minus(state.held);
        if (left.isNegative()) {
            return Duration.ZERO;
        }
        return left.compareTo(waitFor) < 0 ? left : waitFor;
    }

    @Override
    protected @Nullable Object payloadOf(Object argument) {
        if (argument instanceof ConsumerRecord<?, ?> record) {
            return record.value();
        }
        return argument instanceof KafkaNull ? null : argument;
    }

    /** A record on a retry topic has been serialized anew, and its id comes from one that was compared. */
    @Override
    protected @Nullable Object verbatim(Envelope envelope) {
        return subscription.retryTopic() ? null : RecordIds.contentOf(records.get(envelope.position()));
    }

    @Override
    protected boolean isTombstone(Envelope envelope) {
        return records.get(envelope.position()).value() == null;
    }

    @Override
    protected RuntimeException notRetryable(String reason, Throwable cause) {
        return new NotRetryable(reason, cause);
    }

    /** With {@code asyncAcks} no acknowledgement needs the consumer to go on, so a duplicate can simply wait. */
    @Override
    protected @Nullable PendingCalls pendingCalls() {
        return subscription.isManual() && !subscription.acksInAnyOrder() ? state.pendingCalls : null;
    }

    @Override
    protected void aboutToRun(List<Envelope> given) {
        this.given = given;
        acknowledged = 0;
    }

    /** The method has acknowledged its list up to this index. Only the consumer's thread can. */
    void acknowledgedThrough(int index) {
        acknowledged = index + 1;
    }

    @Override
    protected boolean isAcknowledged(int index) {
        return index < acknowledged;
    }

    @Override
    protected int failedIndex(Throwable failure) {
        BatchListenerFailedException blame =
                isBatch() ? Redelivery.cause(failure, BatchListenerFailedException.class) : null;
        if (blame == null) {
            return -1;
        }
        ConsumerRecord<?, ?> record = blame.getRecord();
        if (record == null) {
            return blame.getIndex() < given.size() ? Math.max(blame.getIndex(), -1) : -1;
        }
        return IntStream.range(0, given.size())
                .filter(index -> {
                    ConsumerRecord<?, ?> other = records.get(given.get(index).position());
                    return other.offset() == record.offset()
                            && ConsumerState.partitionOf(other).equals(ConsumerState.partitionOf(record));
                })
                .findFirst()
                .orElse(-1);
    }

    @Override
    protected Throwable withFailedItem(Throwable failure, Envelope envelope) {
        BatchListenerFailedException blame =
                Objects.requireNonNull(Redelivery.cause(failure, BatchListenerFailedException.class));
        if (blame.getRecord() != null) {
            return failure;
        }
        var located = new BatchListenerFailedException(
                String.valueOf(blame.getMessage()), blame.getCause(), records.get(envelope.position()));
        located.setStackTrace(blame.getStackTrace());
        return located;
    }
}
