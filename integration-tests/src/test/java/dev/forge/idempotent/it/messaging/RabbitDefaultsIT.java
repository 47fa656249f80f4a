package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentKeyGenerator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.core.BindingBuilder;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessagePostProcessor;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.TopicExchange;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.core.RabbitAdmin;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.handler.annotation.Header;

/** An application that sets nothing: Boot's template and containers, and queues with no dead-letter exchange. */
class RabbitDefaultsIT extends BrokerTest<RabbitBroker> {

    RabbitDefaultsIT() {
        super(
                RabbitBroker.withNoDeadLetterExchange(),
                List.of("bare", "reply", "key", "plain", "made", "again", "anonymous"),
                Listeners.class,
                Services.class);
    }

    /** The application's template, or one of another program, which gives no ids. */
    private RabbitTemplate sender(boolean ids) {
        return ids
                ? app.bean(RabbitTemplate.class)
                : new RabbitTemplate(broker.template().getConnectionFactory());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void twoSendsAreTwoMessages(boolean ids) {
        Message same = RabbitBroker.message(null, text);
        RabbitTemplate sender = sender(ids);
        sender.convertAndSend(queue("bare"), text);
        sender.convertAndSend(queue("bare"), text);
        sender.send(queue("bare"), same);
        sender.send(queue("bare"), same);
        assertConsumed("bare", text, 4);
        assertThat(same.getMessageProperties().getMessageId()).isNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void oneBodyRunsUnderEachRoutingKeyAndForEachUser(boolean ids) {
        TopicExchange orders = new TopicExchange(Probe.unique());
        RabbitAdmin admin = new RabbitAdmin(broker.template());
        admin.declareExchange(orders);
        admin.declareBinding(
                BindingBuilder.bind(new Queue(queue("bare"))).to(orders).with("order.*"));
        Stream.of("order.created", "order.paid", "order.refunded")
                .forEach(event -> sender(ids).convertAndSend(orders.getName(), event, text));
        Stream.of("7", "8").forEach(user -> sender(ids).convertAndSend(queue("bare"), (Object) text, forUser(user)));
        assertConsumed("bare", text, 3);
        assertThat(probe.runs).containsOnlyOnce(text + " for 7", text + " for 8");
    }

    private static MessagePostProcessor forUser(String user) {
        return message -> {
            message.getMessageProperties().setHeader("userId", user);
            return message;
        };
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void repeatedRequestGetsANewReply(boolean ids) {
        RabbitTemplate requests = sender(ids);
        requests.setReplyTimeout(60_000);
        Object first = requests.convertSendAndReceive(queue("reply"), text);
        assertThat(requests.convertSendAndReceive(queue("reply"), text))
                .isNotNull()
                .isNotEqualTo(first);
        assertThat(probe.runs(text)).isEqualTo(2);
        requests.stop();
    }

    @Test
    void redeliveryOfWhatTheApplicationSentRunsOnce() {
        probe.loseAcknowledgement(text);
        sender(true).convertAndSend(queue("bare"), text);
        probe.awaitDeliveries(text, 2);
        assertConsumed("bare", text, 1);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void listenerWhoseMessagesHaveNoIdWarnsOnce(CapturedOutput log) {
        Stream.of(text, text, text).forEach(each -> sender(false).convertAndSend(queue("anonymous"), each));
        assertConsumed("anonymous", text, 3);
        assertThat(log.getOut().lines())
                .filteredOn(line -> line.contains("Listeners.onAnonymous"))
                .singleElement()
                .satisfies(line -> assertThat(line).contains("WARN", "key").doesNotContain(text));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void messageThatItsListenerPutsBackRunsAgain(boolean ownId) {
        String id = ownId ? Probe.unique() : null;
        Listeners listeners = app.bean(Listeners.class);
        probe.nextRun(text, () -> sender(true).send(queue("again"), listeners.received()));
        sender(true).send(queue("again"), RabbitBroker.message(id, text));
        assertConsumed("again", text, 2);

        // This time from another thread, and long after the listener has returned.
        sender(true).send(queue("again"), listeners.received());
        assertConsumed("again", text, 3);
        if (ownId) {
            assertThat(listeners.received().getMessageProperties().getMessageId())
                    .isEqualTo(id);
        }
    }

    @Test
    void copyThatIsGivenAnIdOfItsOwnIsKnownByIt() {
        send("again", text);
        probe.awaitRuns(text, 1);
        Message copy = app.bean(Listeners.class).received();
        copy.getMessageProperties().setMessageId(Probe.unique());
        String last = message();

        sender(true).send(queue("again"), copy);
        sender(true).send(queue("again"), copy);
        sender(true).convertAndSend(queue("again"), last);

        assertConsumed("again", last, 1);
        assertThat(probe.runs(text)).isEqualTo(2);
    }

    @Test
    void applicationsOwnIdWinsAndAnyOtherIsAUuid() {
        String queue = Probe.unique();
        broker.create(queue);
        RabbitTemplate sender = sender(true);
        MessagePostProcessor own = message -> {
            if (message.getMessageProperties().getMessageId() == null) {
                message.getMessageProperties().setMessageId(text);
            }
            return message;
        };
        sender.setBeforePublishPostProcessors(own);
        sender.convertAndSend(queue, "first");
        sender.send(queue, broker.take(queue, 1).get(0));
        assertThat(broker.take(queue, 1).get(0).getMessageProperties().getMessageId())
                .isEqualTo(text);

        assertThat(sender.removeBeforePublishPostProcessor(own)).isTrue();
        sender.convertAndSend(queue, "second");
        String given = broker.take(queue, 1).get(0).getMessageProperties().getMessageId();
        assertThat(UUID.fromString(given)).hasToString(given);
    }

    @Test
    void everyMessageOfAMixedRunIsWorkedOnceOrParked() {
        RabbitTemplate sender = sender(true);
        String conflict = text + "0";
        String keyless = ":" + Probe.unique();
        String unknown = message();
        assertThatThrownBy(() -> app.bean(Elsewhere.class).pay(unknown, () -> {
                    throw new CancellationException();
                }))
                .isInstanceOf(CancellationException.class);
        List<String> events = List.of(message(), message());
        String credit = message();
        events.forEach(
                event -> probe.nextRun(event, () -> app.bean(Services.class).add(credit)));
        String charged = message();
        probe.failOnce("receipt of " + charged);
        String held = message();
        String anonymous = message();

        sender.convertAndSend(queue("made"), held);
        Stream.of(text, conflict, events.get(0), keyless, text, unknown, events.get(1))
                .forEach(each -> sender.convertAndSend(queue("key"), each));
        sender.convertAndSend(queue("plain"), charged);
        Stream.of(anonymous, anonymous).forEach(each -> sender(false).convertAndSend(queue("bare"), each));
        probe.awaitDeliveries(held, 2);
        assertThat(probe.runs(held)).isZero();
        app.bean(Services.class).mend();

        assertConsumed("made", held, 1);
        assertConsumed("key", credit, 2);
        assertConsumed("plain", "receipt of " + charged, 2);
        assertConsumed("bare", anonymous, 2);
        assertThat(probe.runs)
                .containsOnlyOnce(text, events.get(0), events.get(1), charged)
                .doesNotContain(conflict, keyless, unknown);
        assertThat(broker.take(queue("key.refused"), 3))
                .extracting(
                        RabbitBroker::textOf,
                        parked -> parked.getMessageProperties().getHeaders().get("idempotent-error"))
                .containsExactly(
                        tuple(conflict, "conflict"), tuple(keyless, "key_missing"), tuple(unknown, "outcome_unknown"));
        Stream.of("made", "plain", "bare").forEach(name -> broker.take(queue(name + ".refused"), 0));
    }

    static class Listeners {
        @Autowired
        Probe probe;

        @Autowired
        Services services;

        private volatile Message received;

        Message received() {
            return received;
        }

        @Idempotent
        @RabbitListener(id = "${q}-bare", queues = "${q}-bare")
        void onBare(String text, @Header(name = "userId", required = false) String user) {
            probe.run(user == null ? text : text + " for " + user);
        }

        @Idempotent
        @RabbitListener(id = "${q}-anonymous", queues = "${q}-anonymous")
        void onAnonymous(String text) {
            probe.run(text);
        }

        @Idempotent
        @RabbitListener(id = "${q}-again", queues = "${q}-again")
        void onAgain(Message message) {
            received = message;
            probe.run(RabbitBroker.textOf(message));
        }

        @Idempotent
        @RabbitListener(id = "${q}-reply", queues = "${q}-reply")
        String onRequest(String text) {
            probe.run(text);
            return Probe.unique();
        }

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY)
        @RabbitListener(id = "${q}-key", queues = "${q}-key")
        void onKey(String text) {
            probe.run(text);
        }

        @Idempotent(keyGenerator = "made")
        @RabbitListener(id = "${q}-made", queues = "${q}-made")
        void onMade(String text) {
            probe.run(text);
        }

        @RabbitListener(id = "${q}-plain", queues = "${q}-plain")
        void onPlain(String text) {
            probe.run(services.charge(text));
        }
    }

    static class Services {
        @Autowired
        Probe probe;

        private volatile boolean mended;

        @Idempotent
        void add(String credit) {
            probe.run(credit);
        }

        @Idempotent(key = "#id")
        String charge(String id) {
            probe.run(id);
            return "receipt of " + id;
        }

        void mend() {
            mended = true;
        }

        /** Until it is mended, it gives a key that cannot be hashed. */
        @Bean
        IdempotentKeyGenerator made() {
            return (method, arguments) -> mended ? arguments[0] : Thread.currentThread();
        }
    }
}
