package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.it.support.App;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.activemq.ActiveMQSession;
import org.apache.activemq.artemis.jms.client.ActiveMQTopic;
import org.apache.activemq.broker.BrokerService;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.connection.JmsTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.messaging.handler.annotation.SendTo;

class JmsIT extends ListenerContract<JmsBroker> {

    JmsIT() {
        super(new JmsBroker(), ById.class, ByKey.class, Orders.class);
    }

    @Override
    void callDirectly(String message) {
        app.bean(ByKey.class).on(message);
    }

    @Test
    void failedCommitLeavesTheMessageUndone() {
        try (App transacted = application(Transacted.class, ContainerContract.Commits.class)
                .bean("probe", probe)
                .start()) {
            for (String name : List.of("local", "managed")) {
                String message = message();
                broker.create(queue(name));
                probe.nextRun(
                        message,
                        () -> transacted.bean(ContainerContract.Commits.class).failNext());
                send(name, message, message);

                assertConsumed(name, message, 2);
            }
            broker.template.setReceiveTimeout(60_000);
            broker.create(queue("replies"));
            assertThat(Stream.generate(() -> broker.template.receiveAndConvert(queue("replies")))
                            .limit(4)
                            .distinct())
                    .as("one reply for each key, sent twice")
                    .doesNotContainNull()
                    .hasSize(2);
        }
    }

    @Test
    void listenerThatIsRegisteredLaterIsGuarded() {
        assertGuardedOnceCreated(application(Late.class), Late.class);
    }

    @Test
    void containerThatAcknowledgesFirstFailsAtStart() {
        assertRefusedAtStart(
                application(ByKey.class).property("spring.jms.listener.session.transacted", false),
                "setSessionTransacted");
    }

    @Test
    void unguardedListenerThatAcknowledgesFirstLosesNothingToItsService() throws JMSException {
        String conflict = text + "0";
        broker.create(queue("auto"));
        broker.create(queue("auto.refused"));
        try (App automatic = application(Automatic.class).bean("probe", probe).start()) {
            sendWhileBusy("auto", 2, text);
            probe.awaitRuns(text, 1);
            broker.template.convertAndSend(queue("auto"), conflict, message -> {
                message.setIntProperty("user", 7);
                return message;
            });

            broker.template.setReceiveTimeout(60_000);
            TextMessage parked = (TextMessage) broker.template.receive(queue("auto.refused"));
            assertThat(parked.getText()).isEqualTo(conflict);
            assertThat(parked.getIntProperty("user")).isEqualTo(7);
            assertThat(parked.getStringProperty("idempotent_error")).isEqualTo("conflict");
            assertThat(parked.getStringProperty("idempotent_reference")).isNotBlank();
            Probe.soon().until(() -> broker.isDrained(automatic, queue("auto")));
        }
    }

    @Test
    void eachInstanceGetsItsCopyFromATopic() {
        App.Builder subscriber = application(Subscriber.class).bean("probe", probe);
        try (App first = subscriber.start();
                App second = subscriber.start()) {
            for (App each : List.of(first, second)) {
                var container = (DefaultMessageListenerContainer) broker.container(each, queue("news"));
                Probe.soon().until(container::isRegisteredWithDestination);
            }
            probe.loseAcknowledgement(text);
            broker.template.send(new ActiveMQTopic(queue("news")), session -> session.createTextMessage(text));

            Probe.soon().until(() -> Collections.frequency(probe.consumed, text) == 2);
            assertThat(probe.deliveries(text)).isEqualTo(3);
            assertThat(probe.runs(text)).isEqualTo(2);
        }
    }

    /** The modes are Artemis's for acknowledging beforehand and individually. */
    @ParameterizedTest
    @CsvSource({"100, true", "101, false"})
    void refusalInAVendorsModeIsKeptOnce(int mode, boolean parked) {
        String own = Probe.unique();
        String keyless = ":" + own;
        Stream.of("-auto", "-auto.refused").forEach(name -> broker.create(own + name));
        try (App vendors = application(Automatic.class)
                .property("q", own)
                .property("mode", mode)
                .bean("probe", probe)
                .start()) {
            Stream.of(keyless, text).forEach(each -> broker.send(own + "-auto", each));

            probe.awaitRuns(text, 1);
            Probe.soon().until(() -> broker.isDrained(vendors, own + "-auto"));
            Probe.soon().until(() -> broker.count(own + "-auto.refused") + probe.deadLetters(keyless) > 0);
            assertThat(broker.count(own + "-auto.refused")).isEqualTo(parked ? 1 : 0);
            assertThat(probe.deadLetters(keyless)).isEqualTo(parked ? 0 : 1);
        }
    }

    @Test
    void activeMqsIndividualAcknowledgementKeepsARefusalOnce() throws Exception {
        BrokerService server = new BrokerService();
        server.setBrokerName(prefix);
        server.setPersistent(false);
        server.setUseJmx(false);
        server.setUseShutdownHook(false);
        server.start();
        var connections = new org.apache.activemq.ActiveMQConnectionFactory("vm://" + prefix + "?create=false");
        connections.getRedeliveryPolicy().setInitialRedeliveryDelay(0);
        connections.getRedeliveryPolicy().setRedeliveryDelay(0);
        JmsTemplate jms = new JmsTemplate(connections);
        jms.setReceiveTimeout(60_000);
        String keyless = ":" + Probe.unique();
        try (App unused = application(Automatic.class)
                .property("mode", ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE)
                .bean("connections", connections)
                .bean("probe", probe)
                .start()) {
            jms.convertAndSend(queue("auto"), keyless);

            assertThat(jms.receiveAndConvert("ActiveMQ.DLQ")).isEqualTo(keyless);
            int parked = jms.browse(
                    queue("auto.refused"),
                    (session, queue) -> Collections.list((Enumeration<?>) queue.getEnumeration())
                            .size());
            assertThat(parked).isZero();
        } finally {
            server.stop();
        }
    }

    static class Automatic {
        @Autowired
        Probe probe;

        @Autowired
        Elsewhere service;

        @JmsListener(destination = "${q}-auto", containerFactory = "automatic")
        void on(String text) {
            service.pay(text, () -> probe.run(text));
        }

        @Bean
        static DefaultJmsListenerContainerFactory automatic(
                ConnectionFactory connections, @Value("${mode:1}") int mode) {
            var factory = factory(connections);
            factory.setSessionAcknowledgeMode(mode);
            return factory;
        }
    }

    /** In a transacted session a delivery that fails is undone with all its work, so this one is not transacted. */
    static class ById {
        @Autowired
        Probe probe;

        @Idempotent
        @JmsListener(id = "${q}-id", destination = "${q}-id${suffix}", containerFactory = "client")
        void on(String text) {
            probe.run(text);
        }

        @Bean
        static DefaultJmsListenerContainerFactory client(ConnectionFactory connections) {
            var factory = factory(connections);
            factory.setSessionAcknowledgeMode(Session.CLIENT_ACKNOWLEDGE);
            return factory;
        }
    }

    static class ByKey {
        @Autowired
        Probe probe;

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY, waitFor = "${hold}")
        @JmsListener(id = "${q}-key", destination = "${q}-key")
        void on(String text) {
            probe.run(text);
        }
    }

    @Lazy
    static class Late extends ByKey {}

    static class Transacted {
        @Autowired
        Probe probe;

        @Idempotent(key = "#message.text")
        @JmsListener(destination = "${q}-local", containerFactory = "local")
        @JmsListener(destination = "${q}-managed", containerFactory = "managed")
        @SendTo("${q}-replies")
        String on(TextMessage message) throws JMSException {
            probe.run(message.getText());
            return Probe.unique();
        }

        @Bean
        static DefaultJmsListenerContainerFactory local(
                ConnectionFactory connections, ContainerContract.Commits commits) {
            var factory = factory((ConnectionFactory) failing(connections, commits));
            factory.setSessionTransacted(true);
            return factory;
        }

        @Bean
        static DefaultJmsListenerContainerFactory managed(
                ConnectionFactory connections, ContainerContract.Commits commits) {
            var failing = (ConnectionFactory) failing(connections, commits);
            var factory = factory(failing);
            factory.setTransactionManager(new JmsTransactionManager(failing));
            return factory;
        }

        /** Follows a factory to its connections and sessions, whose commit can be made to fail. */
        private static Object failing(Object target, ContainerContract.Commits commits) {
            ProxyFactory proxy = new ProxyFactory(target);
            proxy.addAdvice((MethodInterceptor) call -> {
                if (call.getMethod().getName().equals("commit")) {
                    commits.check();
                }
                Object made = call.proceed();
                return made instanceof Connection || made instanceof Session ? failing(made, commits) : made;
            });
            return proxy.getProxy();
        }
    }

    private static DefaultJmsListenerContainerFactory factory(ConnectionFactory connections) {
        var factory = new DefaultJmsListenerContainerFactory();
        factory.setConnectionFactory(connections);
        factory.setReceiveTimeout(50L);
        return factory;
    }

    static class Orders {

        @Autowired
        Pipeline pipeline;

        @Autowired
        JmsTemplate jms;

        @Value("${q}-part")
        String parts;

        @Idempotent
        @JmsListener(destination = "${q}-order", containerFactory = "orders")
        void onOrder(String text, TextMessage message) throws JMSException {
            for (String part : pipeline.order(text)) {
                message.clearBody();
                message.setText(part);
                jms.send(parts, session -> message);
            }
        }

        @Idempotent
        @JmsListener(destination = "${q}-part", containerFactory = "orders")
        void onPart(String text, TextMessage message) {
            pipeline.part(text, () -> jms.send(parts, session -> message));
        }

        @Bean
        static DefaultJmsListenerContainerFactory orders(ConnectionFactory connections) {
            return ById.client(connections);
        }
    }

    static class Subscriber {

        @Autowired
        Probe probe;

        @Idempotent
        @JmsListener(id = "${q}-news", destination = "${q}-news", containerFactory = "topics")
        void on(String text) {
            probe.run(text);
        }

        @Bean
        static DefaultJmsListenerContainerFactory topics(ConnectionFactory connections) {
            var factory = ById.client(connections);
            factory.setPubSubDomain(true);
            return factory;
        }
    }
}
