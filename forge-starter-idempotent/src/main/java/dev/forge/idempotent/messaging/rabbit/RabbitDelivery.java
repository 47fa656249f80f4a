package dev.forge.idempotent.messaging.rabbit;

import com.rabbitmq.client.Connection;
import dev.forge.idempotent.messaging.Delivery;
import dev.forge.idempotent.messaging.Envelope;
import dev.forge.idempotent.messaging.InheritedId;
import dev.forge.idempotent.messaging.PendingAck;
import dev.forge.idempotent.messaging.PendingCalls;
import dev.forge.idempotent.messaging.rabbit.DeliveryTags.Part;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.util.StringUtils;

/** A message, or the messages of a batch. */
final class RabbitDelivery extends Delivery {

    private static final int MAX_DOUBLINGS = 7;
    private static final Duration FIRST_PAUSE = Duration.ofMillis(250);

    private final RabbitAdvice listener;
    private final DeliveryTags tags;
    private final List<Message> messages = new ArrayList<>();
    private final List<Part> parts = new ArrayList<>();
    private final List<Envelope> envelopes = new ArrayList<>();
    private List<Envelope> given = List.of();
    private Duration paused = Duration.ZERO;

    RabbitDelivery(RabbitAdvice listener, DeliveryTags tags, Object data) {
        super(listener.methods, data instanceof List, listener.transacted);
        this.listener = listener;
        this.tags = tags;
        for (Object each : data instanceof List<?> several ? several : List.of(data)) {
            Message message = (Message) each;
            MessageProperties properties = message.getMessageProperties();
            long tag = properties.getDeliveryTag();
            PendingAck ack = listener.isManual() || isBatch() ? tags.open(tag) : null;
            Part part = tags.nextPart(properties);
            parts.add(part);
            envelopes.add(new Envelope(
                    messages.size(),
                    idOf(properties.getMessageId(), part),
                    false,
                    Objects.toString(properties.getConsumerQueue(), ""),
                    listener.isManual() ? ack : null));
            messages.add(message);
        }
    }

    private static @Nullable Object idOf(@Nullable String messageId, Part part) {
        String id = messageId != null && StringUtils.hasText(messageId)
                ? InheritedId.resolve(messageId, part.sendHeader())
                : null;
        return id == null || part.number() == 0 ? id : List.of(id, part.number());
    }

    @Override
    protected void markIds() {
        for (Message message : messages) {
            String id = message.getMessageProperties().getMessageId();
            if (id != null) {
                message.getMessageProperties().setHeader(InheritedId.HEADER, InheritedId.mark(id));
            }
        }
    }

    /** A consumed message keeps its mark, since the listener may have handed it to another thread to send. */
    @Override
    protected void attemptEnded(boolean consumed) {
        if (!consumed) {
            for (int position : positions()) {
                Object arrived = parts.get(position).sendHeader();
                messageAt(position)
                        .getMessageProperties()
                        .getHeaders()
                        .compute(InheritedId.HEADER, (name, mark) -> arrived);
            }
        }
    }

    Message messageAt(int position) {
        return messages.get(position);
    }

    long tagAt(int position) {
        return messageAt(position).getMessageProperties().getDeliveryTag();
    }

    Stream<Long> tags() {
        return messages.stream().map(message -> message.getMessageProperties().getDeliveryTag());
    }

    /** Counts from 0 the parts of a producer's batch. */
    int partAt(int position) {
        return parts.get(position).number();
    }

    List<Integer> positions() {
        return envelopes.stream().map(Envelope::position).toList();
    }

    /** A message, and the parts after it of the same producer's batch, which the broker cannot deliver without it. */
    List<Integer> restOfTag(int position) {
        return positions().stream()
                .filter(other -> other >= position && tagAt(other) == tagAt(position))
                .toList();
    }

    boolean isRepublished() {
        return messages.stream().map(Message::getMessageProperties).allMatch(RetryWatch::isRepublished);
    }

    Connection connection() {
        return tags.channel.getConnection();
    }

    /** Waits longer after each failed attempt, and tells whether the messages may be held for another. */
    boolean pause(int attempt) {
        Duration pause = FIRST_PAUSE.multipliedBy(1L << Math.min(attempt, MAX_DOUBLINGS));
        paused = paused.plus(pause);
        hold(pause);
        return !Thread.currentThread().isInterrupted()
                && !isStopping()
                && tags.channel.isOpen()
                && paused.compareTo(LONG_HOLD) < 0;
    }

    /** False for a part of a producer's batch that has more to come. */
    boolean endsItsTag(int position) {
        if (isBatch()) {
            return position == messages.size() - 1 || tagAt(position + 1) != tagAt(position);
        }
        MessageProperties message = messageAt(position).getMessageProperties();
        return message.isLastInBatch() || !message.getHeaders().containsKey(AmqpHeaders.BATCH_SIZE);
    }

    /** Spring rejects the messages of a batch that it cannot convert, and leaves them out of the list. */
    @Override
    protected List<Envelope> envelopes() {
        return isBatch()
                ? envelopes.stream()
                        .filter(envelope -> tags.isOpen(tagAt(envelope.position())))
                        .toList()
                : envelopes;
    }

    @Override
    protected void aboutToRun(List<Envelope> given) {
        this.given = given;
    }

    /** A method that has acknowledged even the last message and then throws may have done so before any work. */
    @Override
    protected boolean isAcknowledged(int index) {
        return !given.isEmpty() && isConfirmed(given.get(index)) && !isConfirmed(given.get(given.size() - 1));
    }

    private static boolean isConfirmed(Envelope envelope) {
        PendingAck ack = envelope.pendingAck();
        return ack != null && ack.outcome().getNow(false);
    }

    /** A quorum queue counts deliveries, and drops a message after too many. Longer pauses keep it below that limit. */
    @Override
    protected int redeliveries() {
        return messageAt(0).getMessageProperties().getHeaders().get("x-delivery-count") instanceof Number count
                ? count.intValue()
                : 0;
    }

    @Override
    protected boolean isStopping() {
        return !listener.container.isActive();
    }

    @Override
    protected @Nullable Object payloadOf(Object argument) {
        return argument instanceof Message message ? message.getBody() : argument;
    }

    @Override
    protected RuntimeException notRetryable(String reason, Throwable cause) {
        return new AmqpRejectAndDontRequeueException(reason, cause);
    }

    @Override
    protected @Nullable PendingCalls pendingCalls() {
        return listener.isManual() || listener.transacted ? tags.pendingCalls : null;
    }
}
