package dev.forge.idempotent.messaging.jms;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.messaging.Refusals;
import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.Topic;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

/**
 * Wraps a listener with no annotation whose session may acknowledge a message even if it fails. While a guarded service
 * is busy, the listener is called again here. What the service refuses is parked in the queue {@code
 * <destination>.refused}.
 */
record AutoAckListener(
        AbstractMessageListenerContainer container, SessionAwareMessageListener<Message> listener, boolean parks)
        implements SessionAwareMessageListener<Message> {

    /** A JMS property's name cannot have a hyphen. */
    private static final String ERROR = "idempotent_error";

    private static final String REFERENCE = "idempotent_reference";

    @Override
    public void onMessage(Message message, Session session) throws JMSException {
        while (true) {
            try {
                listener.onMessage(message, session);
                return;
            } catch (RuntimeException failure) {
                IdempotentException refusal = Refusals.in(failure);
                boolean again = failure instanceof JmsDelivery.Deferred
                        && container.isRunning()
                        && !Thread.currentThread().isInterrupted();
                if (!again) {
                    if (refusal != null && parks) {
                        park(message, session, refusal);
                        if (container.getSessionAcknowledgeMode() > Session.DUPS_OK_ACKNOWLEDGE) {
                            // In a vendor's mode an exception may bring the message back, to be parked again.
                            return;
                        }
                    }
                    throw failure;
                }
                rewind(message);
            }
        }
    }

    private static void rewind(Message message) throws JMSException {
        if (message instanceof BytesMessage bytes) {
            bytes.reset();
        } else if (message instanceof StreamMessage stream) {
            stream.reset();
        }
    }

    private static void park(Message message, Session session, IdempotentException refusal) throws JMSException {
        String source = message.getJMSDestination() instanceof Queue queue
                ? queue.getQueueName()
                : ((Topic) message.getJMSDestination()).getTopicName();
        // The properties of a received message are read-only until they are cleared.
        Map<String, Object> properties = new LinkedHashMap<>();
        Enumeration<?> names = message.getPropertyNames();
        for (Object name : Collections.list(names)) {
            properties.put((String) name, message.getObjectProperty((String) name));
        }
        properties.keySet().removeIf(name -> name.startsWith("JMS") && !name.startsWith("JMSXGroup"));
        properties.put(ERROR, refusal.code());
        properties.compute(REFERENCE, (name, old) -> refusal.reference());
        message.clearProperties();
        for (Map.Entry<String, Object> property : properties.entrySet()) {
            message.setObjectProperty(property.getKey(), property.getValue());
        }
        rewind(message);
        try (MessageProducer producer = session.createProducer(session.createQueue(source + ".refused"))) {
            producer.send(message, DeliveryMode.PERSISTENT, message.getJMSPriority(), Message.DEFAULT_TIME_TO_LIVE);
        }
    }
}
