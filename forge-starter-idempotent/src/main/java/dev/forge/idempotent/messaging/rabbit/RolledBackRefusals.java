package dev.forge.idempotent.messaging.rabbit;

import dev.forge.idempotent.IdempotentException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageProperties;

/**
 * The messages that were refused in a container's transaction. A commit would keep half of the listener's work, and a
 * rejection would drop the other messages of the transaction too. So all of them go back to the queue, and the refused
 * one is parked when it returns.
 */
final class RolledBackRefusals {

    private static final int LIMIT = 1000;

    private record Identity(
            @Nullable String queue,
            @Nullable String routingKey,
            @Nullable String id,
            int body) {}

    private final Map<Identity, IdempotentException> refusals = new LinkedHashMap<>();

    synchronized void add(Message message, IdempotentException refusal) {
        refusals.put(identityOf(message), refusal);
        if (refusals.size() > LIMIT) {
            refusals.remove(refusals.keySet().iterator().next());
        }
    }

    /** The refusal is kept for a further rollback, but one who sends the message anew wants it tried again. */
    synchronized @Nullable IdempotentException refusalOf(Message message) {
        if (refusals.isEmpty()) {
            return null;
        }
        Identity identity = identityOf(message);
        if (!Boolean.TRUE.equals(message.getMessageProperties().isRedelivered())) {
            refusals.remove(identity);
        }
        return refusals.get(identity);
    }

    private static Identity identityOf(Message message) {
        MessageProperties properties = message.getMessageProperties();
        return new Identity(
                properties.getConsumerQueue(),
                properties.getReceivedRoutingKey(),
                properties.getMessageId(),
                Arrays.hashCode(message.getBody()));
    }
}
