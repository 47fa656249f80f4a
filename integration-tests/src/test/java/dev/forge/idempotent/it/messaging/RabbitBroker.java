package dev.forge.idempotent.it.messaging;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Servers;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitAdmin;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.Lifecycle;
import org.springframework.util.function.SingletonSupplier;

/** A listener's id is the name of its queue. The queues of one test class share a queue for dead letters. */
final class RabbitBroker implements Broker {

    private static final Supplier<RabbitTemplate> TEMPLATE = SingletonSupplier.of(() -> {
        Map<String, Object> server = Servers.rabbit();
        var connections = new CachingConnectionFactory(
                (String) server.get("spring.rabbitmq.host"), (Integer) server.get("spring.rabbitmq.port"));
        RabbitTemplate template = new RabbitTemplate(connections);
        // A commit returns only when the queue has the message.
        template.setChannelTransacted(true);
        return template;
    });

    private final String dead = Probe.unique();

    RabbitTemplate template() {
        return TEMPLATE.get();
    }

    @Override
    public App.Builder application(Class<?>... listeners) {
        return App.of(Stream.concat(Stream.of(listeners), Stream.of(DeadLetters.class))
                        .toArray(Class<?>[]::new))
                .with(Feature.RABBIT)
                .property("dead", dead)
                .property("spring.rabbitmq.listener.simple.receive-timeout", "50ms");
    }

    @Override
    public void create(String queue) {
        RabbitAdmin admin = new RabbitAdmin(template());
        admin.declareQueue(QueueBuilder.durable(dead).build());
        admin.declareQueue(QueueBuilder.durable(queue)
                .deadLetterExchange("")
                .deadLetterRoutingKey(dead)
                .build());
    }

    @Override
    public void send(String queue, String text) {
        template().send(queue, message(Probe.unique(), text));
    }

    @Override
    public void publish(String queue, String suffix, String text) {
        Message message = message(Probe.unique(), text);
        create(queue + suffix);
        template().send(queue, message);
        template().send(queue + suffix, message);
    }

    static Message message(String id, String text) {
        MessageProperties properties = new MessageProperties();
        properties.setContentType(MessageProperties.CONTENT_TYPE_TEXT_PLAIN);
        properties.setMessageId(id);
        return new Message(text.getBytes(StandardCharsets.UTF_8), properties);
    }

    /** The broker counts unacknowledged messages only once their consumer has gone. */
    @Override
    public boolean isDrained(App app, String queue) {
        Lifecycle container = container(app, queue);
        container.stop();
        try {
            return template().execute(channel -> channel.consumerCount(queue) == 0 && channel.messageCount(queue) == 0);
        } finally {
            container.start();
        }
    }

    @Override
    public Lifecycle container(App app, String queue) {
        return app.bean(RabbitListenerEndpointRegistry.class).getListenerContainer(queue);
    }

    static SimpleRabbitListenerContainerFactory factory(ConnectionFactory connections) {
        var factory = new SimpleRabbitListenerContainerFactory();
        factory.setConnectionFactory(connections);
        factory.setReceiveTimeout(200L);
        return factory;
    }

    static class DeadLetters {
        @Autowired
        Probe probe;

        @RabbitListener(queues = "${dead}")
        void bury(Message message) {
            probe.deadLetters.add(new String(message.getBody(), StandardCharsets.UTF_8));
        }
    }
}
