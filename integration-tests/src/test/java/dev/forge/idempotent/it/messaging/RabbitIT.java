package dev.forge.idempotent.it.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.it.support.App;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.core.RabbitAdmin;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.support.DefaultMessagePropertiesConverter;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.function.ThrowingConsumer;

class RabbitIT extends ListenerContract<RabbitBroker> {

    private static final int RETRY_ATTEMPTS = 2;

    RabbitIT() {
        super(new RabbitBroker(), ById.class, ByKey.class, Orders.class);
    }

    @Override
    void callDirectly(String message) {
        app.bean(ByKey.class).on(message);
    }

    @Test
    void bootsRetriesAreUsedOnFailuresAndRefusalsButNotOnAHeldMessage() {
        String own = Probe.unique();
        String queue = own + "-key";
        try (App retrying = withBootsRetry(alone(own)).bean("probe", probe).start()) {
            Elsewhere.Attempt busy = Elsewhere.begin(retrying, text);
            try (busy) {
                // Without the retries, a failure would be requeued for ever.
                probe.everyRun(text, () -> {
                    throw new IllegalStateException("The test fails every run");
                });
                broker.send(queue, text);
                probe.awaitDeliveries(text, RETRY_ATTEMPTS + 1);
                assertThat(probe.runs(text)).isZero();
            }
            probe.awaitDeadLetter(text);
            assertThat(probe.runs(text)).isEqualTo(RETRY_ATTEMPTS);

            String keyless = ":" + Probe.unique();
            broker.send(queue, keyless);
            probe.awaitDeadLetter(keyless);
            assertThat(probe.runs(keyless)).isZero();
        }
    }

    /** Such a queue goes, with its messages, as soon as its consumer is restarted. */
    @Test
    void messageThatIsGivenBackSurvivesOnAnAutoDeleteQueue() {
        String own = Probe.unique();
        String queue = own + "-key";
        new RabbitAdmin(broker.template())
                .declareQueue(QueueBuilder.durable(queue).autoDelete().build());
        try (App consumer =
                application(ByKey.class).property("q", own).bean("probe", probe).start()) {
            Elsewhere.Attempt busy = Elsewhere.begin(consumer, text);
            try (busy) {
                broker.send(queue, text);
                probe.awaitDeliveries(text, 3);
            }
            probe.awaitRuns(text, 1);
        }
    }

    /** With retries, because a container that has advice builds its chain anew when it is registered. */
    @Test
    void listenerThatIsRegisteredLaterIsGuarded() {
        assertGuardedOnceCreated(withBootsRetry(application(Late.class)), Late.class);
    }

    static App.Builder withBootsRetry(App.Builder application) {
        String retry = "spring.rabbitmq.listener.simple.retry.";
        return application
                .property(retry + "enabled", true)
                .property(retry + "initial-interval", "1ms")
                .property(retry + "max-attempts", RETRY_ATTEMPTS)
                .property(retry + "max-retries", RETRY_ATTEMPTS - 1);
    }

    @Test
    void partsOfAProducersBatchAreSeparateMessages() {
        Message both = RabbitBroker.batchOf(text, text, text);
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

    @Lazy
    static class Late extends ByKey {}

    static class ByKey {
        @Autowired
        Probe probe;

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY, waitFor = "${hold}")
        @RabbitListener(id = "${q}-key", queues = "${q}-key")
        void on(String text) {
            probe.run(text);
        }
    }

    static class Orders {

        @Autowired
        Pipeline pipeline;

        @Autowired
        RabbitTemplate rabbit;

        @Idempotent
        @RabbitListener(queues = "${q}-order")
        void onOrder(String text, Message message) {
            MessageProperties given = message.getMessageProperties();
            String parts = given.getConsumerQueue().replace("-order", "-part");
            pipeline.order(text).forEach(part -> rabbit.send(parts, new Message(part.getBytes(UTF_8), given)));
        }

        /** No template sees what it puts back. */
        @Idempotent
        @RabbitListener(queues = "${q}-part")
        void onPart(String text, Message message, Channel channel) {
            MessageProperties given = message.getMessageProperties();
            ThrowingConsumer<String> publish = queue -> channel.basicPublish(
                    "",
                    queue,
                    new DefaultMessagePropertiesConverter().fromMessageProperties(given, UTF_8.name()),
                    message.getBody());
            pipeline.part(text, () -> publish.accept(given.getConsumerQueue()));
        }
    }
}
