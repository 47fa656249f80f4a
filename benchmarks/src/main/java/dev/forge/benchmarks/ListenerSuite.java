package dev.forge.benchmarks;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.test.server.Kafka;
import dev.forge.idempotent.test.server.Machine;
import dev.forge.idempotent.test.server.Server;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.MessageListenerContainer;

/** One consumer thread on a real Kafka broker, working off a backlog. Each message's text is its business key. */
final class ListenerSuite {

    static final int MESSAGES = Bench.DELAY.isZero() ? 20_000 : 1_000;
    private static final int MESSAGES_IN_BATCHES = 100_000;

    private ListenerSuite() {}

    static class Listeners {
        private final Executions executions;
        private final TwoScripts baseline;

        Listeners(Executions executions, TwoScripts baseline) {
            this.executions = executions;
            this.baseline = baseline;
        }

        @Idempotent(key = "#orderNo", expire = "7d")
        @KafkaListener(id = "paid", topics = "paid")
        public void onPaid(String orderNo) {
            executions.count();
        }

        @Idempotent(key = "#item")
        @KafkaListener(id = "shipped", topics = "shipped", batch = "true")
        public void onShipped(List<String> orderNos) {
            orderNos.forEach(orderNo -> executions.count());
        }

        @KafkaListener(id = "baseline", topics = "baseline")
        public void baseline(String event) {
            baseline.guard(event, event, Boolean.class, () -> {
                executions.count();
                return true;
            });
        }

        @KafkaListener(id = "baselineBatch", topics = "baselineBatch", batch = "true")
        public void baselineBatch(List<String> events) {
            events.forEach(this::baseline);
        }
    }

    static void run(Bench bench) throws Exception {
        int port = Machine.freePort();
        Map<String, String> settings = Map.of(
                "spring.kafka.bootstrap-servers", Machine.LOOPBACK + ":" + port,
                "spring.kafka.consumer.auto-offset-reset", "earliest",
                "spring.kafka.listener.poll-timeout", "50ms");
        try (Server unused = Kafka.start(port);
                ConfigurableApplicationContext application = bench.start(
                        Bench.GUARD + "|.*\\.KafkaAutoConfiguration", settings, Listeners.class, TwoScripts.class)) {
            new Turns("one listener thread", "messages/s")
                    .side("ours", () -> drain(bench, application, "paid", MESSAGES))
                    .reference("baseline", () -> drain(bench, application, "baseline", MESSAGES))
                    .warmUps(5)
                    .run();
            new Turns("batches of 500", "messages/s")
                    .side("ours", () -> drain(bench, application, "shipped", MESSAGES_IN_BATCHES))
                    .reference("baseline", () -> drain(bench, application, "baselineBatch", MESSAGES))
                    .warmUps(3)
                    .run();
        }
    }

    private static double drain(Bench bench, ConfigurableApplicationContext application, String topic, int messages)
            throws InterruptedException {
        MessageListenerContainer container = Objects.requireNonNull(
                application.getBean(KafkaListenerEndpointRegistry.class).getListenerContainer(topic));
        container.pause();
        Bench.until(container::isContainerPaused);
        return workOff(bench, application, topic, messages, container::resume);
    }

    /** Fills the topic of a consumer that is at rest, and times from its first message until Redis has confirmed the last. */
    static double workOff(
            Bench bench, ConfigurableApplicationContext application, String topic, int messages, Runnable resume)
            throws InterruptedException {
        @SuppressWarnings("unchecked") // Boot's template sends text.
        KafkaTemplate<String, String> kafka = application.getBean(KafkaTemplate.class);
        for (int i = 0; i < messages; i++) {
            var unused = kafka.send(topic, Order.next().no());
        }
        kafka.flush();
        bench.reset();
        resume.run();
        Bench.until(() -> bench.executions.peek() > 0);
        long started = System.nanoTime();
        long before = bench.executions.peek();
        Bench.until(() -> bench.executions.peek() >= messages);
        Bench.expect(
                "unconfirmed",
                application.getBean(Engine.class).drain(Duration.ofSeconds(5), Duration.ofSeconds(5)),
                0);
        double rate = new Load.Done(messages - before, (System.nanoTime() - started) / 1e9).rate();
        bench.check(messages, messages);
        return rate;
    }
}
