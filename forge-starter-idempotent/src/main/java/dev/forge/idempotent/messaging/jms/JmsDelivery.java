package dev.forge.idempotent.messaging.jms;

import dev.forge.idempotent.messaging.Delivery;
import dev.forge.idempotent.messaging.Envelope;
import dev.forge.idempotent.messaging.ListenerMethod;
import dev.forge.idempotent.messaging.PendingAck;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;
import org.springframework.jms.support.JmsUtils;

/** A message. JMS has one way to give it back, so the broker's own limit of deliveries is the dead-letter path. */
final class JmsDelivery extends Delivery {

    private static final String DELIVERY_COUNT = "JMSXDeliveryCount";

    private final AbstractMessageListenerContainer container;
    private final String group;
    private final Message message;
    private final int redeliveries;
    private boolean transacted;
    private @Nullable PendingAck commit;

    JmsDelivery(
            AbstractMessageListenerContainer container,
            String group,
            List<ListenerMethod> methods,
            boolean managed,
            Message message)
            throws JMSException {
        super(methods, false, managed);
        this.container = container;
        this.group = group;
        this.message = message;
        this.redeliveries =
                message.propertyExists(DELIVERY_COUNT) ? Math.max(0, message.getIntProperty(DELIVERY_COUNT) - 1) : 0;
    }

    /**
     * The container would commit the session just after this, where its outcome cannot be seen. So the session is
     * committed here, and the container finds nothing left to commit.
     */
    void handTo(Object listener, Session session) throws JMSException {
        transacted = session.getTransacted();
        try {
            run(() -> call(listener, session));
            Halt halt = halt();
            if (halt != null && halt.defers()) {
                throw new Deferred(halt);
            }
            if (commit != null) {
                session.commit();
                commit.confirm();
            }
        } catch (JMSException | RuntimeException | Error failure) {
            throw failure;
        } catch (Throwable sneaked) {
            throw new UndeclaredThrowableException(sneaked);
        } finally {
            if (commit != null) {
                commit.cancel();
            }
        }
    }

    @SuppressWarnings("unchecked") // The container would make the same call.
    private @Nullable Object call(Object listener, Session session) throws JMSException {
        if (listener instanceof SessionAwareMessageListener<?> aware) {
            ((SessionAwareMessageListener<Message>) aware).onMessage(message, session);
        } else {
            ((MessageListener) listener).onMessage(message);
        }
        return null;
    }

    @Override
    protected List<Envelope> envelopes() {
        try {
            return List.of(new Envelope(0, message.getJMSMessageID(), true, group, null));
        } catch (JMSException e) {
            throw JmsUtils.convertJmsAccessException(e);
        }
    }

    /** A stream cannot be read without using it up. Hashing one is refused, with the remedy. */
    @Override
    protected @Nullable Object payloadOf(Object argument) {
        if (argument instanceof StreamMessage) {
            return Stream.empty();
        }
        try {
            return argument instanceof Message raw ? raw.getBody(Object.class) : argument;
        } catch (JMSException e) {
            throw JmsUtils.convertJmsAccessException(e);
        }
    }

    @Override
    protected boolean isStopping() {
        return !container.isRunning();
    }

    @Override
    protected int redeliveries() {
        return redeliveries;
    }

    @Override
    protected @Nullable PendingAck transaction() {
        PendingAck managed = super.transaction();
        if (managed == null && transacted && commit == null) {
            commit = new PendingAck();
        }
        return managed != null ? managed : commit;
    }

    /** The message has not failed, and must come again. */
    static final class Deferred extends IllegalStateException {

        private static final long serialVersionUID = 1;

        Deferred(Halt halt) {
            super(halt.reason(), halt.refusal());
        }
    }
}
