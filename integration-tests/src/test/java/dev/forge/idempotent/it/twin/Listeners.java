package dev.forge.idempotent.it.twin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.it.twin.Program.KeyKind;
import dev.forge.idempotent.it.twin.Program.Route;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageBuilder;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.annotation.Queue;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Payload;

/** A RabbitMQ listener for each kind of key, and one that forwards messages to them. Each takes one message at a time. */
class Listeners {

    private static final String RELAY = "RELAY";
    private static final String PART = "part";
    private static final String PUT_BACK = "put-back";
    private static final Map<String, CompletableFuture<Void>> MARKERS = new ConcurrentHashMap<>();

    private final BlockingWork work;
    private final RabbitTemplate rabbit;
    private final String prefix;

    Listeners(BlockingWork work, RabbitTemplate rabbit, @Value("${queues}") String prefix) {
        this.work = work;
        this.rabbit = rabbit;
        this.prefix = prefix;
        // A commit returns only when the queue has the message.
        rabbit.setChannelTransacted(true);
    }

    @Idempotent(expire = Twin.EXPIRE)
    @RabbitListener(queuesToDeclare = @Queue("${queues}DEFAULT"))
    public void byId(Message message) {
        receive(message);
    }

    @Idempotent(key = "#order", fingerprint = "none", expire = Twin.EXPIRE)
    @RabbitListener(queuesToDeclare = @Queue("${queues}BUSINESS"))
    public void byOrder(@Payload String order, @Header(PART) int part) {
        if (isOrder(order)) {
            work.run(order, part);
        }
    }

    @RabbitListener(queuesToDeclare = @Queue("${queues}NONE"))
    public void unguarded(Message message) {
        receive(message);
    }

    @Idempotent(expire = Twin.EXPIRE)
    @RabbitListener(queuesToDeclare = @Queue("${queues}" + RELAY))
    public void relay(Message message) {
        String order = new String(message.getBody(), UTF_8);
        if (!isOrder(order)) {
            return;
        }
        Program program = Trial.of(order).program;
        for (int part = 0; part < (program.route() == Route.SPLIT ? 2 : 1); part++) {
            // Parts are equal, unless their text is their key.
            String text = program.key() == KeyKind.BUSINESS ? order + "." + part : order;
            rabbit.send(prefix + program.key(), copy(message, text, PART, part));
        }
    }

    private void receive(Message message) {
        String order = new String(message.getBody(), UTF_8);
        if (!isOrder(order)) {
            return;
        }
        Program program = Trial.of(order).program;
        MessageProperties properties = message.getMessageProperties();
        if (program.route() == Route.PUT_BACK && properties.getHeader(PUT_BACK) == null) {
            rabbit.send(prefix + program.key(), copy(message, order, PUT_BACK, true));
        } else {
            work.run(order, properties.<Integer>getHeader(PART));
        }
    }

    private static Message copy(Message original, String text, String header, Object value) {
        return MessageBuilder.withBody(text.getBytes(UTF_8))
                .copyProperties(original.getMessageProperties())
                .setHeader(header, value)
                .build();
    }

    /** Sends an order as a producer does that sets the id itself, so that it can send one message twice. */
    void send(Program program, String order) {
        boolean relayed = program.route() == Route.FORWARDED || program.route() == Route.SPLIT;
        send(relayed ? RELAY : program.key().name(), order);
    }

    private void send(String queue, String text) {
        rabbit.send(
                prefix + queue,
                MessageBuilder.withBody(text.getBytes(UTF_8))
                        .setContentType(MessageProperties.CONTENT_TYPE_TEXT_PLAIN)
                        .setMessageId(text)
                        .setHeader(PART, 0)
                        .build());
    }

    /** Returns when all that was sent has been dealt with. A message that was put back stands behind the first marker. */
    void drain(Program program) {
        if (program.route() != Route.DIRECT) {
            awaitMarker(program.route() == Route.PUT_BACK ? program.key().name() : RELAY);
        }
        awaitMarker(program.key().name());
    }

    private void awaitMarker(String queue) {
        String marker = UUID.randomUUID().toString();
        CompletableFuture<Void> seen = new CompletableFuture<>();
        MARKERS.put(marker, seen);
        send(queue, marker);
        seen.orTimeout(Client.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    }

    /** False for a marker, and for what a trial that hung has left behind. */
    private static boolean isOrder(String text) {
        CompletableFuture<Void> seen = MARKERS.remove(text);
        if (seen != null) {
            seen.complete(null);
        }
        return Trial.of(text) != null;
    }
}
