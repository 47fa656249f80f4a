package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.it.support.App;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageDeliveryMode;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.DirectRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.config.RetryInterceptorBuilder;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitAdmin;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.amqp.rabbit.retry.MessageRecoverer;
import org.springframework.amqp.rabbit.retry.RepublishMessageRecoverer;
import org.springframework.amqp.rabbit.transaction.RabbitTransactionManager;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.handler.annotation.Header;

/** Refusals in each kind of container. Boot's own factory has its retries on, whose recoverer drops a message. */
class RabbitParkingIT extends BrokerTest<RabbitBroker> {

    private static final String[] QUEUES = {
        "retry",
        "direct",
        "manual",
        "tx",
        "logged",
        "republished",
        "batch",
        "manual-batch",
        "errors",
        "dead",
        "plain-again",
        "plain-retry",
        "plain-manual",
        "plain-early",
        "plain-tx",
        "plain-logged",
        "plain-batch",
        "plain-manual-batch"
    };

    private String keyless;

    RabbitParkingIT() {
        super(RabbitBroker.withNoDeadLetterExchange(), List.of(QUEUES), Listeners.class, Factories.class);
    }

    @Override
    App.Builder application(Class<?>... sources) {
        return RabbitIT.withBootsRetry(super.application(sources));
    }

    @BeforeEach
    void newKeylessMessage() {
        keyless = ":" + Probe.unique();
    }

    private List<Message> assertParked(String name, String... texts) {
        List<Message> parked = broker.take(queue(name + ".refused"), texts.length);
        assertThat(parked).map(RabbitBroker::textOf).containsExactly(texts);
        assertThat(parked)
                .allSatisfy(each -> assertThat(each.getMessageProperties().getHeaders())
                        .containsEntry("idempotent-error", "key_missing")
                        .containsKey("idempotent-reference"));
        return parked;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "retry",
                "direct",
                "manual",
                "logged",
                "batch",
                "manual-batch",
                "plain-retry",
                "plain-manual",
                "plain-early",
                "plain-logged"
            })
    void refusedMessageIsParkedAndItsNeighboursRun(String name) {
        String before = message();
        String last = ":" + Probe.unique();
        sendTogether(name, before, keyless, text, last);
        assertParked(name, keyless, last);
        assertConsumed(name, text, 1);
        assertThat(probe.runs).containsOnlyOnce(before).doesNotContain(keyless, last);
        assertParked(name);
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain-batch", "plain-manual-batch"})
    void batchThatIsNotGuardedIsParkedWhole(String name) {
        String after = message();
        // The batch ends when it is full, and not at a pause between two of its messages.
        var container = (SimpleMessageListenerContainer) broker.container(app, queue(name));
        container.stop();
        container.setBatchSize(3);
        container.setReceiveTimeout(60_000);
        probe.nextRun(text, () -> container.setReceiveTimeout(50));
        sendTogether(name, text, keyless, after);
        assertParked(name, text, keyless, after);
        awaitDrained(name);
    }

    /** Each run sends a message in the container's transaction, which shows whether that has committed. */
    @ParameterizedTest
    @ValueSource(strings = {"tx", "plain-tx"})
    void transactionIsRolledBackAndOnlyTheRefusedMessageIsParked(String name) {
        String after = message();
        sendTogether(name, text, keyless, after);
        assertParked(name, keyless);
        assertThat(broker.take(queue("dead"), 2)).map(RabbitBroker::textOf).containsExactlyInAnyOrder(text, after);
        awaitDrained(name);
    }

    @Test
    void parkedMessageIsWholeAndDoesNotExpire() {
        Message sent = RabbitBroker.message(text, keyless);
        MessageProperties properties = sent.getMessageProperties();
        properties.setHeader("tenant", "中文");
        properties.setHeader("CC", List.of(queue("errors")));
        properties.setCorrelationId("request-1");
        properties.setUserId("guest");
        properties.setExpiration("600000");
        properties.setDeliveryMode(MessageDeliveryMode.NON_PERSISTENT);
        broker.template().send(queue("direct"), sent);

        MessageProperties parked = assertParked("direct", keyless).get(0).getMessageProperties();
        assertThat(parked.getMessageId()).isEqualTo(text);
        assertThat(parked.getCorrelationId()).isEqualTo("request-1");
        assertThat(parked.getContentType()).isEqualTo(MessageProperties.CONTENT_TYPE_TEXT_PLAIN);
        assertThat(parked.getReceivedDeliveryMode()).isEqualTo(MessageDeliveryMode.PERSISTENT);
        assertThat(parked.getExpiration()).isNull();
        assertThat(parked.getHeaders())
                .containsEntry("tenant", "中文")
                .containsEntry("idempotent-routing-key", queue("direct"))
                .containsEntry("idempotent-user-id", "guest")
                .containsEntry("idempotent-expiration", "600000");
        assertThat(broker.take(queue("errors"), 1)).map(RabbitBroker::textOf).containsExactly(keyless);
        // The broker refuses to declare it so if it is not durable.
        new RabbitAdmin(broker.template())
                .declareQueue(QueueBuilder.durable(queue("direct.refused")).build());
    }

    @Test
    void partOfAProducersBatchIsParkedAsAMessageOfItsOwn() {
        String after = message();
        broker.template().send(queue("retry"), RabbitBroker.batchOf("b", text, keyless, after));
        assertThat(assertParked("retry", keyless).get(0).getMessageProperties().getMessageId())
                .isEqualTo("b-1");
        assertConsumed("retry", after, 1);

        String first = message();
        String cutOff = message();
        broker.template().send(queue("batch"), RabbitBroker.batchOf("b", first, keyless, cutOff));
        assertParked("batch", keyless, cutOff);
        assertConsumed("batch", first, 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"retry", "manual"})
    @ExtendWith(OutputCaptureExtension.class)
    void messageThatCannotBeParkedIsHeld(String name, CapturedOutput log) {
        String full = queue(name + ".refused");
        RabbitAdmin admin = new RabbitAdmin(broker.template());
        admin.deleteQueue(full);
        admin.declareQueue(QueueBuilder.durable(full)
                .withArgument("x-max-length", 0)
                .overflow(QueueBuilder.Overflow.rejectPublish)
                .build());
        send(name, keyless);
        Probe.soon()
                .until(() -> log.getOut()
                                .lines()
                                .filter(line -> line.contains("cannot be parked in " + full))
                                .count()
                        > 1);
        assertThat(probe.deliveries(keyless)).as("tries of one delivery").isLessThanOrEqualTo(2);
        broker.container(app, queue(name)).stop();
        Probe.soon().until(() -> broker.template().execute(channel -> channel.messageCount(queue(name)) == 1));

        admin.deleteQueue(full);
        broker.container(app, queue(name)).start();
        assertParked(name, keyless);
        awaitDrained(name);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void nackThatTheClientReportsAsAConfirmationStillHoldsTheMessage(CapturedOutput log) {
        try (ConfirmRace race = new ConfirmRace(app.bean(ConnectionFactory.class))) {
            messageThatCannotBeParkedIsHeld("manual", log);
            assertThat(race.forced()).as("waits that began as the answer came").isGreaterThan(1);
        }
    }

    @Test
    void deadLetterExchangeThatTheApplicationDeclaresTakesTheMessage() {
        send("declared", keyless);
        assertThat(broker.take(queue("dead"), 1)).map(RabbitBroker::textOf).containsExactly(keyless);
        assertParked("declared");
    }

    @Test
    void republishingRecovererTakesTheMessageWithItsId() {
        app.bean(RabbitTemplate.class).convertAndSend(queue("errors"), keyless);
        Message sent = broker.take(queue("errors"), 1).get(0);
        String id = sent.getMessageProperties().getMessageId();
        broker.template().send(queue("republished"), sent);
        assertThat(broker.take(queue("errors"), 1).get(0).getMessageProperties().getMessageId())
                .isNotNull()
                .isEqualTo(id);
        awaitDrained("republished");
        assertParked("republished");
    }

    @Test
    void containerWithRetriesIsStillGuardedAfterARestart() {
        Stream.of(1, 2, 3).forEach(copy -> {
            sendTogether("retry", text);
            probe.awaitDeliveries(text, copy);
        });
        assertConsumed("retry", text, 1);
        assertParked("retry");
    }

    @Test
    void retryInTheSameDeliveryDoesNotRepeatWhatItsServicesHaveDone() {
        String credit = message();
        probe.nextRun(text, () -> {
            app.bean(Elsewhere.class).add(credit, () -> probe.run(credit));
            probe.nextRun(text, () -> app.bean(Elsewhere.class).add(credit, () -> probe.run(credit)));
            throw new IllegalStateException("The test fails after the credit");
        });
        send("plain-again", text);
        assertConsumed("plain-again", text, 2);
        assertThat(probe.runs(credit)).isOne();

        String charged = message();
        probe.nextRun(charged, () -> {
            app.bean(Elsewhere.class).pay(credit, () -> probe.run(credit));
            probe.nextRun(charged, () -> app.bean(Elsewhere.class).pay(credit, () -> probe.run(credit)));
            throw new IllegalStateException("The test fails after the payment");
        });
        send("plain-again", charged);
        assertConsumed("plain-again", charged, 2);
        assertThat(probe.runs(credit)).isEqualTo(2);
        assertParked("plain-again");
    }

    static class Listeners {
        @Autowired
        Probe probe;

        @Autowired
        Elsewhere service;

        @Autowired
        RabbitTemplate template;

        @Value("${q}-dead")
        String committed;

        @Idempotent(key = Probe.KEY)
        @RabbitListener(id = "${q}-retry", queues = "${q}-retry")
        @RabbitListener(id = "${q}-declared", queues = "${q}-declared")
        @RabbitListener(id = "${q}-direct", queues = "${q}-direct", containerFactory = "direct")
        @RabbitListener(id = "${q}-logged", queues = "${q}-logged", containerFactory = "logging")
        @RabbitListener(id = "${q}-republished", queues = "${q}-republished", containerFactory = "republishing")
        void on(String text) {
            probe.run(text);
        }

        @Idempotent(key = Probe.KEY)
        @RabbitListener(id = "${q}-manual", queues = "${q}-manual", ackMode = "MANUAL")
        void onManual(String text, Channel channel, @Header(AmqpHeaders.DELIVERY_TAG) long tag) throws IOException {
            probe.run(text);
            channel.basicAck(tag, false);
        }

        @Idempotent(key = Probe.KEY)
        @RabbitListener(id = "${q}-tx", queues = "${q}-tx", containerFactory = "transacted")
        void onTransacted(String text) {
            template.convertAndSend(committed, text);
        }

        @Idempotent(key = Probe.ITEM_KEY)
        @RabbitListener(id = "${q}-batch", queues = "${q}-batch", containerFactory = "batches")
        void onBatch(List<String> texts) {
            texts.forEach(probe::run);
        }

        @Idempotent(key = "#item.payload.split(':')[0]")
        @RabbitListener(
                id = "${q}-manual-batch",
                queues = "${q}-manual-batch",
                containerFactory = "batches",
                ackMode = "MANUAL")
        void onManualBatch(List<org.springframework.messaging.Message<String>> messages, Channel channel)
                throws IOException {
            for (var message : messages) {
                probe.run(message.getPayload());
                channel.basicAck(message.getHeaders().get(AmqpHeaders.DELIVERY_TAG, Long.class), false);
            }
        }

        @RabbitListener(id = "${q}-plain-again", queues = "${q}-plain-again")
        void onPlainAgain(String text) {
            probe.run(text);
        }

        @RabbitListener(id = "${q}-plain-retry", queues = "${q}-plain-retry")
        @RabbitListener(id = "${q}-plain-logged", queues = "${q}-plain-logged", containerFactory = "logging")
        void onPlain(String text) {
            service.pay(text, () -> probe.run(text));
        }

        @RabbitListener(id = "${q}-plain-manual", queues = "${q}-plain-manual", ackMode = "MANUAL")
        void onPlainManual(String text, Channel channel, @Header(AmqpHeaders.DELIVERY_TAG) long tag)
                throws IOException {
            onPlain(text);
            channel.basicAck(tag, false);
        }

        @RabbitListener(
                id = "${q}-plain-early",
                queues = "${q}-plain-early",
                containerFactory = "direct",
                ackMode = "MANUAL")
        void onAcknowledgingFirst(String text, Channel channel, @Header(AmqpHeaders.DELIVERY_TAG) long tag)
                throws IOException {
            channel.basicAck(tag, false);
            onPlain(text);
        }

        @RabbitListener(id = "${q}-plain-tx", queues = "${q}-plain-tx", containerFactory = "transacted")
        void onPlainTransacted(String text) {
            template.convertAndSend(committed, text);
            onPlain(text);
        }

        @RabbitListener(id = "${q}-plain-batch", queues = "${q}-plain-batch", containerFactory = "batches")
        @RabbitListener(
                id = "${q}-plain-manual-batch",
                queues = "${q}-plain-manual-batch",
                containerFactory = "batches",
                ackMode = "MANUAL")
        void onPlainBatch(List<String> texts) {
            texts.forEach(this::onPlain);
        }
    }

    static class Factories {

        /** A template of the application's own, in place of Boot's. */
        @Bean
        static RabbitTemplate template(ConnectionFactory connections) {
            RabbitTemplate template = new RabbitTemplate(connections);
            template.setChannelTransacted(true);
            return template;
        }

        @Bean
        static Queue declared(@Value("${q}") String prefix) {
            return QueueBuilder.durable(prefix + "-declared")
                    .deadLetterExchange("")
                    .deadLetterRoutingKey(prefix + "-dead")
                    .build();
        }

        @Bean
        static DirectRabbitListenerContainerFactory direct(ConnectionFactory connections) {
            var factory = new DirectRabbitListenerContainerFactory();
            factory.setConnectionFactory(connections);
            return factory;
        }

        @Bean
        static SimpleRabbitListenerContainerFactory transacted(ConnectionFactory connections) {
            var factory = RabbitBroker.factory(connections);
            factory.setTransactionManager(new RabbitTransactionManager(connections));
            factory.setBatchSize(3);
            return factory;
        }

        @Bean
        static SimpleRabbitListenerContainerFactory batches(ConnectionFactory connections) {
            return RabbitBroker.batchFactory(connections);
        }

        @Bean
        static SimpleRabbitListenerContainerFactory logging(ConnectionFactory connections) {
            return recovering(connections, (message, failure) -> System.out.println("Gave up on a message"));
        }

        @Bean
        static SimpleRabbitListenerContainerFactory republishing(
                ConnectionFactory connections, RabbitTemplate template, @Value("${q}-errors") String errors) {
            return recovering(connections, new RepublishMessageRecoverer(template, "", errors));
        }

        private static SimpleRabbitListenerContainerFactory recovering(
                ConnectionFactory connections, MessageRecoverer recoverer) {
            var factory = RabbitBroker.factory(connections);
            factory.setReceiveTimeout(50L);
            factory.setAdviceChain(RetryInterceptorBuilder.stateless()
                    .backOffOptions(1, 2, 2)
                    .recoverer(recoverer)
                    .build());
            return factory;
        }
    }
}
