package dev.forge.idempotent.messaging.rocketmq;

import dev.forge.idempotent.messaging.Delivery;
import dev.forge.idempotent.messaging.Envelope;
import dev.forge.idempotent.messaging.InheritedId;
import dev.forge.idempotent.messaging.ListenerMethod;
import dev.forge.idempotent.spi.Invocation;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageAccessor;
import org.apache.rocketmq.common.message.MessageClientExt;
import org.apache.rocketmq.common.message.MessageClientIDSetter;
import org.apache.rocketmq.common.message.MessageConst;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;
import org.jspecify.annotations.Nullable;

/** A message. */
final class RocketMqDelivery extends Delivery {

    private final DefaultRocketMQListenerContainer container;
    private final MessageExt message;
    private final @Nullable String markOnArrival;
    private final @Nullable String originOnArrival;
    private final Envelope envelope;

    RocketMqDelivery(DefaultRocketMQListenerContainer container, List<ListenerMethod> methods, MessageExt message) {
        super(methods, false, false);
        this.container = container;
        this.message = message;
        this.markOnArrival = message.getProperty(InheritedId.HEADER);
        this.originOnArrival = message.getProperty(MessageConst.PROPERTY_ORIGIN_MESSAGE_ID);
        this.envelope =
                new Envelope(0, idOf(message), false, container.getConsumer().getConsumerGroup(), null);
    }

    /**
     * The producer's id, which stays the same when the producer tries again. But a message that a listener sends on
     * keeps that too, so such a copy is known by the place where the broker first stored it.
     */
    private String idOf(MessageExt message) {
        String id = MessageClientIDSetter.getUniqID(message);
        boolean inherited = markOnArrival != null && !markOnArrival.equals(placeOf(message));
        return id != null && !inherited ? id : Objects.requireNonNullElse(originOnArrival, placeOf(message));
    }

    private static String placeOf(MessageExt message) {
        return message instanceof MessageClientExt received ? received.getOffsetMsgId() : message.getMsgId();
    }

    /** The broker notes a message's first place at its first retry, unless the message has inherited such a note. */
    @Override
    protected void markIds() {
        setProperty(InheritedId.HEADER, Objects.requireNonNullElse(markOnArrival, placeOf(message)));
        setProperty(MessageConst.PROPERTY_ORIGIN_MESSAGE_ID, null);
    }

    private void setProperty(String name, @Nullable String value) {
        if (value == null) {
            MessageAccessor.clearProperty(message, name);
        } else {
            MessageAccessor.putProperty(message, name, value);
        }
    }

    /** Runs the container's listener, which turns exceptions into false, and tells whether the message is done. */
    boolean consume(BooleanSupplier listener) {
        boolean returned = Boolean.TRUE.equals(Invocation.unchecked(() -> run(listener::getAsBoolean)));
        // A listener that replies fails on a duplicate that has no reply to give.
        boolean done = halt() == null
                && (returned || (envelope.original() != null && container.getRocketMQListener() == null));
        if (!done) {
            setProperty(InheritedId.HEADER, markOnArrival);
            setProperty(MessageConst.PROPERTY_ORIGIN_MESSAGE_ID, originOnArrival);
            // On an interrupted thread the client does not send the message back, and yet moves its offset past it.
            Thread.interrupted();
        }
        return done;
    }

    boolean isRefused() {
        Halt halt = halt();
        return halt != null && !halt.defers();
    }

    @Override
    protected List<Envelope> envelopes() {
        return List.of(envelope);
    }

    /**
     * The container's {@code isRunning} stays true until its consumer has waited for this thread and interrupted it.
     */
    @Override
    protected boolean isStopping() {
        return RocketMqInternals.isShuttingDown(container.getConsumer());
    }

    @Override
    protected Duration patience(Duration waitFor, boolean declared) {
        Duration wanted = super.patience(waitFor, declared);
        Duration limit =
                Duration.ofMinutes(container.getConsumer().getConsumeTimeout()).dividedBy(2);
        return wanted.compareTo(limit) < 0 ? wanted : limit;
    }

    @Override
    protected int redeliveries() {
        return message.getReconsumeTimes();
    }

    @Override
    protected @Nullable Object payloadOf(Object argument) {
        return argument instanceof Message raw ? raw.getBody() : argument;
    }
}
