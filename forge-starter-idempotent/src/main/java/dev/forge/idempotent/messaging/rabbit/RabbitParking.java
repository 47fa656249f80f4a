package dev.forge.idempotent.messaging.rabbit;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.messaging.DeadLetterRoute;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageDeliveryMode;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.support.DefaultMessagePropertiesConverter;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;

/**
 * Keeps a refused message in {@code <queue>.refused}, where the broker would otherwise drop it.
 *
 * @param route to a binding's dead-letter queue, which then takes the place of ours
 */
record RabbitParking(
        ApplicationContext context,
        boolean enabled,
        @Nullable DeadLetterRoute route) {

    private static final Log log = LogFactory.getLog(RabbitParking.class);
    private static final Duration CONFIRM_TIMEOUT = Duration.ofSeconds(30);

    /** Whether the message must be parked, because no dead-letter exchange is known to take it. */
    boolean isNeededFor(Message message) {
        String name = message.getMessageProperties().getConsumerQueue();
        return enabled
                && Stream.concat(
                                context.getBeanProvider(Queue.class, false).stream(),
                                context.getBeanProvider(Declarables.class, false).stream()
                                        .flatMap(several -> several.getDeclarablesByType(Queue.class).stream()))
                        .noneMatch(queue -> queue.getActualName().equals(name)
                                && queue.shouldDeclare()
                                && queue.getArguments().get("x-dead-letter-exchange") != null);
    }

    /**
     * Parks these messages of a delivery, and holds them for as long as that fails.
     *
     * @return false if they could be held no longer before the broker had confirmed all of them
     */
    boolean park(RabbitDelivery delivery, List<Integer> positions, IdempotentException refusal) {
        for (int position : positions) {
            Message message = delivery.messageAt(position);
            String key = routingKeyFor(message, refusal);
            String place = route == null ? key : "the exchange " + route.exchange() + " under " + key;
            BasicProperties properties =
                    propertiesOf(message.getMessageProperties(), delivery.partAt(position), refusal);
            for (int attempt = 0; ; attempt++) {
                try {
                    publish(delivery.connection(), key, properties, message.getBody());
                    log.warn("Parked a message in " + place + " (" + refusal.code() + ")");
                    break;
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                    return false;
                } catch (IOException | TimeoutException | RuntimeException failure) {
                    log.error("Holding a refused message, because it cannot be parked in " + place + ": "
                            + NestedExceptionUtils.getMostSpecificCause(failure)
                            + (route == null
                                    ? ". Let the application declare and write to that queue, or give its own queue a"
                                            + " dead-letter exchange."
                                    : ". See that the dead-letter queue is bound there, and has room."));
                    if (!delivery.pause(attempt)) {
                        return false;
                    }
                }
            }
        }
        return true;
    }

    private String routingKeyFor(Message message, IdempotentException refusal) {
        String queue = Objects.toString(message.getMessageProperties().getConsumerQueue());
        if (route != null) {
            return route.address().of(queue, message, refusal);
        }
        // Only the broker may give a queue a name that begins with "amq.".
        return queue.replaceFirst("^amq\\.", "") + ".refused";
    }

    private static BasicProperties propertiesOf(MessageProperties received, int part, IdempotentException refusal) {
        BasicProperties whole =
                new DefaultMessagePropertiesConverter().fromMessageProperties(received, StandardCharsets.UTF_8.name());
        Map<String, Object> headers = new HashMap<>(whole.getHeaders());
        headers.put("idempotent-error", refusal.code());
        headers.compute("idempotent-reference", (name, old) -> refusal.reference());
        headers.compute("idempotent-exchange", (name, old) -> received.getReceivedExchange());
        headers.compute("idempotent-routing-key", (name, old) -> received.getReceivedRoutingKey());
        // The broker would act on these: drop the copy when it expires, refuse another user's id, and send copies on.
        headers.compute("idempotent-expiration", (name, old) -> received.getExpiration());
        headers.compute("idempotent-user-id", (name, old) -> received.getReceivedUserId());
        Object copies = headers.remove("CC");
        headers.compute("idempotent-cc", (name, old) -> copies);
        // A part of a producer's batch is now a message of its own, and no duplicate of the first part.
        headers.remove(AmqpHeaders.BATCH_SIZE);
        String id = whole.getMessageId();
        return whole.builder()
                .headers(headers)
                .messageId(id == null || part == 0 ? id : id + "-" + part)
                .expiration(null)
                .userId(null)
                .deliveryMode(MessageDeliveryMode.toInt(MessageDeliveryMode.PERSISTENT))
                .build();
    }

    /** On a channel of its own: the consumer's may be in a transaction, and an error closes a channel. */
    private void publish(Connection connection, String key, BasicProperties properties, byte[] body)
            throws IOException, InterruptedException, TimeoutException {
        Channel channel = connection.createChannel();
        try {
            if (route == null) {
                try {
                    // One that exists is taken as it is, which may be a quorum queue.
                    channel.queueDeclarePassive(key);
                } catch (IOException absent) {
                    channel.abort();
                    channel = connection.createChannel();
                    channel.queueDeclare(key, true, false, false, Map.of());
                }
            }
            AtomicBoolean refused = new AtomicBoolean();
            channel.addReturnListener(unroutable -> refused.set(true));
            // waitForConfirms can answer true for a nack that arrives just as it begins. A listener hears that first.
            channel.addConfirmListener((tag, several) -> {}, (tag, several) -> refused.set(true));
            channel.confirmSelect();
            channel.basicPublish(route == null ? "" : route.exchange(), key, true, properties, body);
            if (!channel.waitForConfirms(CONFIRM_TIMEOUT.toMillis()) || refused.get()) {
                throw new IOException("The broker did not take the message");
            }
        } finally {
            if (channel != null) {
                channel.abort();
            }
        }
    }
}
