package dev.forge.benchmarks;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.test.server.Kafka;
import dev.forge.idempotent.test.server.Machine;
import dev.forge.idempotent.test.server.Server;
import java.util.Map;
import java.util.function.Consumer;
import org.springframework.cloud.stream.binding.BindingsLifecycleController;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** One Spring Cloud Stream consumer on a real Kafka broker, working off a backlog. Each text is its business key. */
final class StreamSuite {

    private static final int MESSAGES = ListenerSuite.MESSAGES;
    private static final String STREAM =
            "|.*\\.(Kafka|Integration)AutoConfiguration|.*\\.cloud\\.(stream|function)\\..*";

    private StreamSuite() {}

    static class Functions {
        private final Executions executions;

        Functions(Executions executions) {
            this.executions = executions;
        }

        @Bean
        @Idempotent(key = "#p0", expire = "7d")
        public Consumer<String> paid() {
            return orderNo -> executions.count();
        }

        @Bean
        public Consumer<String> baseline(TwoScripts scripts) {
            return event -> scripts.guard(event, event, Boolean.class, () -> {
                executions.count();
                return true;
            });
        }
    }

    static void run(Bench bench) throws Exception {
        int port = Machine.freePort();
        Map<String, String> settings = Map.of(
                "spring.kafka.bootstrap-servers", Machine.LOOPBACK + ":" + port,
                "spring.cloud.function.definition", "paid;baseline",
                "spring.cloud.stream.bindings.paid-in-0.group", "paid",
                "spring.cloud.stream.bindings.baseline-in-0.group", "baseline");
        try (Server unused = Kafka.start(port);
                ConfigurableApplicationContext application =
                        bench.start(Bench.GUARD + STREAM, settings, Functions.class, TwoScripts.class)) {
            new Turns("one Stream consumer", "messages/s")
                    .side("ours", () -> drain(bench, application, "paid-in-0"))
                    .reference("baseline", () -> drain(bench, application, "baseline-in-0"))
                    .warmUps(5)
                    .run();
        }
    }

    /** A binding's topic has its name. */
    private static double drain(Bench bench, ConfigurableApplicationContext application, String binding)
            throws InterruptedException {
        BindingsLifecycleController bindings = application.getBean(BindingsLifecycleController.class);
        bindings.stop(binding);
        return ListenerSuite.workOff(bench, application, binding, MESSAGES, () -> bindings.start(binding));
    }
}
