package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.it.support.App;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.cloud.stream.binding.BindingsLifecycleController;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.MessageHeaders;

class StreamRabbitIT extends StreamContract<RabbitBroker> {

    StreamRabbitIT() {
        super(RabbitBroker.withNoDeadLetterExchange(), "rabbit");
    }

    @Override
    App.Builder configure(App.Builder application) {
        return application
                .property(STREAM + "rabbit.default.consumer.queue-name-group-only", true)
                .property(STREAM + "rabbit.default.consumer.receive-timeout", 50)
                .property(STREAM + "rabbit.bindings.buried-in-0.consumer.auto-bind-dlq", true)
                .property(STREAM + "rabbit.bindings.manual-in-0.consumer.acknowledge-mode", "MANUAL");
    }

    @Override
    String awaitParked(String queue, String message) {
        Message parked = broker.take(queue + ".refused", 1).get(0);
        assertThat(RabbitBroker.textOf(parked)).isEqualTo(message);
        return parked.getMessageProperties().getHeader("idempotent-error");
    }

    @Override
    void awaitDeadLetter(String queue, String message) {
        assertThat(broker.take(queue + ".dlq", 1)).map(RabbitBroker::textOf).containsExactly(message);
        assertThat(broker.take(queue + ".refused", 0)).isEmpty();
    }

    @Override
    Runnable blockDeadLetters(String queue) {
        broker.template().execute(channel -> channel.queueUnbind(queue + ".dlq", "DLX", queue));
        return () -> broker.template().execute(channel -> channel.queueBind(queue + ".dlq", "DLX", queue));
    }

    @Override
    void acknowledge(MessageHeaders headers) throws IOException {
        headers.get(AmqpHeaders.CHANNEL, Channel.class)
                .basicAck(headers.get(AmqpHeaders.DELIVERY_TAG, Long.class), false);
    }

    /** The broker counts unacknowledged messages only once their consumer has gone. */
    @Override
    boolean isAcknowledged(String queue, String binding) {
        BindingsLifecycleController bindings = app.bean(BindingsLifecycleController.class);
        bindings.stop(binding);
        try {
            return broker.template()
                    .execute(channel -> channel.consumerCount(queue) == 0 && channel.messageCount(queue) == 0);
        } finally {
            bindings.start(binding);
        }
    }

    @Test
    void functionsThatAnswerOneEventSendAMessageEachAndItsDuplicateAddsNone() {
        String own = Probe.unique();
        App.Builder application = application(Functions.class, Notices.class)
                .property("q", own)
                .property("spring.cloud.function.definition", "email;sms;byId");
        for (String function : List.of("email", "sms")) {
            application
                    .property(STREAM + "bindings." + function + "-in-0.destination", own)
                    .property(STREAM + "bindings." + function + "-in-0.group", own + function)
                    .property(STREAM + "bindings." + function + "-out-0.destination", own + "-id");
        }
        try (App unused = application.bean("probe", probe).start()) {
            Message event = RabbitBroker.message(Probe.unique(), text);
            String last = message();
            broker.template().send(own, "", event);
            broker.template().send(own, "", event);
            broker.template().send(own, "", RabbitBroker.message(Probe.unique(), last));

            for (String notice : List.of("email ", "sms ")) {
                probe.awaitRuns(notice + last, 1);
                assertThat(probe.deliveries(notice + text)).isEqualTo(2);
                assertThat(probe.runs(notice + text)).isOne();
            }
        }
    }

    static class Notices {

        @Bean
        @Idempotent
        Function<String, String> email() {
            return event -> "email " + event;
        }

        @Bean
        @Idempotent
        Function<String, String> sms() {
            return event -> "sms " + event;
        }
    }
}
