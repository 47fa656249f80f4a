package dev.forge.idempotent.it.messaging;

import dev.forge.idempotent.Idempotent;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.batch.SimpleBatchingStrategy;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.annotation.Autowired;

class RabbitIT extends ListenerContract<RabbitBroker> {

    RabbitIT() {
        super(new RabbitBroker(), ById.class, ByKey.class);
    }

    @Override
    void callDirectly(String message) {
        app.bean(ByKey.class).on(message);
    }

    @Test
    void messageWithNoIdIsKnownByItsPayload() {
        String other = message();
        Stream.of(text, text, other)
                .forEach(each -> broker.template().send(queue("id"), RabbitBroker.message(null, each)));
        assertConsumed("id", other, 1);
        assertConsumed("id", text, 1);
    }

    @Test
    void partsOfAProducersBatchAreSeparateMessages() {
        var strategy = new SimpleBatchingStrategy(2, Integer.MAX_VALUE, Long.MAX_VALUE);
        strategy.addToBatch("", queue("id"), RabbitBroker.message(text, text));
        var batch = strategy.addToBatch("", queue("id"), RabbitBroker.message(text, text));
        // The record's accessor has another name on each Boot line.
        Message both = (Message) new DirectFieldAccessor(batch).getPropertyValue("message");
        broker.template().send(queue("id"), both);
        broker.template().send(queue("id"), both);
        probe.awaitDeliveries(text, 4);
        assertConsumed("id", text, 2);
    }

    static class ById {
        @Autowired
        Probe probe;

        @Idempotent
        @RabbitListener(id = "${q}-id", queues = "${q}-id${suffix}")
        void on(String text) {
            probe.run(text);
        }
    }

    static class ByKey {
        @Autowired
        Probe probe;

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY, waitFor = "${hold}")
        @RabbitListener(id = "${q}-key", queues = "${q}-key")
        void on(String text) {
            probe.run(text);
        }
    }
}
