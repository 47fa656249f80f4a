package dev.forge.idempotent.messaging.jms;

import dev.forge.idempotent.messaging.PrivateFields;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.AbstractPollingMessageListenerContainer;

/** The one private field of Spring JMS that is read, as a container is hooked. */
final class SpringJms {

    private SpringJms() {}

    static @Nullable Object transactionManagerOf(AbstractMessageListenerContainer container) {
        return container instanceof AbstractPollingMessageListenerContainer
                ? PrivateFields.read(container, "transactionManager")
                : null;
    }
}
