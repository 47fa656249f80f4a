package dev.forge.idempotent.messaging.jms;

import dev.forge.idempotent.messaging.ContainerHook;
import dev.forge.idempotent.messaging.ListenerMethod;
import jakarta.jms.Destination;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

/** Wraps each JMS container's listener. */
final class JmsHook extends ContainerHook<AbstractMessageListenerContainer> {

    /** The standard's mode, and the individual acknowledgement of ActiveMQ and of Artemis. */
    private static final Set<Integer> REDELIVERING_MODES = Set.of(Session.CLIENT_ACKNOWLEDGE, 4, 101);

    JmsHook(ApplicationContext context) {
        super(
                context,
                AbstractMessageListenerContainer.class,
                JmsListenerEndpointRegistry.class,
                JmsListenerEndpointRegistry::getListenerContainers);
    }

    @Override
    protected @Nullable Object listenerOf(AbstractMessageListenerContainer container) {
        return container.getMessageListener();
    }

    @Override
    protected void hook(AbstractMessageListenerContainer container, List<ListenerMethod> methods, boolean annotated) {
        Object listener = Objects.requireNonNull(container.getMessageListener());
        Object transactions = SpringJms.transactionManagerOf(container);
        boolean redelivers = transactions != null
                || container.isSessionTransacted()
                || REDELIVERING_MODES.contains(container.getSessionAcknowledgeMode());
        if (methods.isEmpty() && !annotated && redelivers) {
            return;
        }
        for (ListenerMethod method : methods) {
            method.check(false, transactions);
            method.refuseIf(
                    !redelivers,
                    "its container acknowledges a message whether or not its work is done. Call"
                            + " setSessionTransacted(true) on the container factory, as Boot's own does.");
        }
        String subscriber = UUID.randomUUID().toString();
        SessionAwareMessageListener<Message> guarded = (message, session) -> new JmsDelivery(
                        container, groupOf(container, subscriber), methods, transactions != null, message)
                .handTo(listener, session);
        container.setupMessageListener(redelivers ? guarded : new AutoAckListener(container, guarded, parksRefused()));
    }

    /** Consumers of one queue or named subscription share their messages. Any other subscriber gets copies of its own. */
    private static String groupOf(AbstractMessageListenerContainer container, String subscriber) {
        Destination resolved = container.getDestination();
        String destination = String.valueOf(resolved != null ? resolved : container.getDestinationName());
        if (container.isSubscriptionDurable() || container.isSubscriptionShared()) {
            return destination + "/" + container.getClientId() + "/" + container.getSubscriptionName();
        }
        boolean topic = resolved == null ? container.isPubSubDomain() : !(resolved instanceof Queue);
        return topic ? destination + "/" + subscriber : destination;
    }
}
