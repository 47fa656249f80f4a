package dev.forge.idempotent.it.messaging;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.test.server.Machine;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.apache.activemq.artemis.jms.client.ActiveMQMessage;
import org.apache.activemq.artemis.utils.UUIDGenerator;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.connection.SingleConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.MessageListenerContainer;
import org.springframework.util.function.ThrowingSupplier;

/** An Artemis in this JVM, with its default of ten deliveries. A listener's id is the name of its queue. */
final class JmsBroker implements Broker, AutoCloseable {

    private final String url = "tcp://" + Machine.LOOPBACK + ":" + Machine.freePort();
    private final SingleConnectionFactory connections = new SingleConnectionFactory(new ActiveMQConnectionFactory(url));
    final JmsTemplate template = new JmsTemplate(connections);
    private final ActiveMQServer server = ThrowingSupplier.of(this::start).get();

    private ActiveMQServer start() throws Exception {
        var configuration = new ConfigurationImpl()
                .setPersistenceEnabled(false)
                .setSecurityEnabled(false)
                .setJMXManagementEnabled(false)
                .addAcceptorConfiguration("tcp", url)
                .addAddressSetting("#", new AddressSettings().setDeadLetterAddress(SimpleString.of("dead")))
                .addQueueConfiguration(anycast("dead"));
        configuration.setBrokerInstance(Machine.scratchFolder("artemis").toFile());
        configuration.setMaxDiskUsage(-1);
        ActiveMQServer started = ActiveMQServers.newActiveMQServer(configuration);
        started.start();
        return started;
    }

    private static QueueConfiguration anycast(String name) {
        return QueueConfiguration.of(name).setRoutingType(RoutingType.ANYCAST);
    }

    @Override
    public App.Builder application(Class<?>... listeners) {
        return App.of(Stream.concat(Stream.of(listeners), Stream.of(DeadLetters.class))
                        .toArray(Class<?>[]::new))
                .with(Feature.JMS)
                .property("spring.artemis.mode", "native")
                .property("spring.artemis.embedded.enabled", false)
                .property("spring.artemis.broker-url", url)
                .property("spring.jms.listener.receive-timeout", "50ms");
    }

    @Override
    public void create(String queue) {
        ThrowingSupplier.of(() -> server.createQueue(anycast(queue), true)).get();
    }

    @Override
    public void send(String queue, String text) {
        template.convertAndSend(queue, text);
    }

    /** The client keeps an id that a message has, if it is told to make none. */
    @Override
    public void publish(String queue, String suffix, String text) {
        create(queue + suffix);
        JmsTemplate sameId = new JmsTemplate(connections);
        sameId.setMessageIdEnabled(false);
        var id = UUIDGenerator.getInstance().generateUUID();
        Stream.of(queue, queue + suffix)
                .forEach(name -> sameId.convertAndSend(name, text, message -> {
                    ((ActiveMQMessage) message).getCoreMessage().setUserID(id);
                    return message;
                }));
    }

    @Override
    public boolean isDrained(App app, String queue) {
        return count(queue) == 0;
    }

    long count(String queue) {
        return server.locateQueue(queue).getMessageCount();
    }

    @Override
    public MessageListenerContainer container(App app, String queue) {
        return app.bean(JmsListenerEndpointRegistry.class).getListenerContainer(queue);
    }

    @Override
    public void close() throws Exception {
        connections.destroy();
        server.stop();
    }

    static class DeadLetters {
        @Autowired
        Probe probe;

        @JmsListener(destination = "dead")
        void bury(String text) {
            probe.deadLetters.add(text);
        }
    }
}
