package dev.forge.benchmarks;

import dev.forge.idempotent.Idempotent;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The handlers, on Tomcat and on Netty. */
final class Endpoints {

    static final String MVC =
            "|.*\\.boot\\.(webmvc|servlet|http\\.converter)\\.autoconfigure\\.(?!.*(actuate|Observation)).*|.*TomcatServletWebServerAutoConfiguration";
    static final String WEBFLUX =
            "|.*\\.boot\\.(webflux|http\\.codec|reactor\\.netty)\\.autoconfigure\\.(?!.*(actuate|Observation)).*";

    private Endpoints() {}

    static ConfigurableApplicationContext start(Bench bench, String base, boolean reactive) {
        return start(bench, base, reactive, Map.of());
    }

    static ConfigurableApplicationContext start(
            Bench bench, String base, boolean reactive, Map<String, ?> more, Class<?>... handlers) {
        Map<String, Object> settings = new HashMap<>(more);
        settings.put("spring.main.web-application-type", reactive ? "reactive" : "servlet");
        Stream<Class<?>> beans =
                Stream.of(reactive ? Reactive.class : Blocking.class, Orders.class, TwoScripts.class, OneCommand.class);
        return bench.start(
                base + (reactive ? WEBFLUX : MVC),
                settings,
                Stream.concat(beans, Stream.of(handlers)).toArray(Class<?>[]::new));
    }

    static int port(ConfigurableApplicationContext application) {
        return application.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    @RestController
    static class Blocking {
        private final Executions executions;
        private final TwoScripts baseline;
        private final OneCommand oneCommand;
        private final Orders orders;

        Blocking(Executions executions, TwoScripts baseline, OneCommand oneCommand, Orders orders) {
            this.orders = orders;
            this.executions = executions;
            this.baseline = baseline;
            this.oneCommand = oneCommand;
        }

        @PostMapping("/plain")
        public Receipt plain(@RequestBody Order order) {
            return executions.run(order);
        }

        @Idempotent
        @PostMapping("/guarded")
        public Receipt guarded(@RequestBody Order order) {
            return executions.run(order);
        }

        @Idempotent
        @PostMapping("/with-step")
        public Receipt withStep(@RequestBody Order order) {
            return orders.reject(order);
        }

        @PostMapping("/baseline")
        public Receipt baseline(@RequestBody Order order) {
            return baseline.pay(order);
        }

        @PostMapping("/one-command")
        public Receipt oneCommand(@RequestBody Order order) {
            return oneCommand.pay(order);
        }
    }

    @RestController
    static class Reactive {
        private final Executions executions;
        private final TwoScripts baseline;
        private final OneCommand oneCommand;

        Reactive(Executions executions, TwoScripts baseline, OneCommand oneCommand) {
            this.executions = executions;
            this.baseline = baseline;
            this.oneCommand = oneCommand;
        }

        @PostMapping("/plain")
        public Mono<Receipt> plain(@RequestBody Order order) {
            return Mono.just(executions.run(order));
        }

        @Idempotent
        @PostMapping("/guarded")
        public Mono<Receipt> guarded(@RequestBody Order order) {
            return Mono.just(executions.run(order));
        }

        @PostMapping("/baseline")
        public Mono<Receipt> baseline(@RequestBody Order order) {
            return baseline.mono(order);
        }

        @PostMapping("/one-command")
        public Mono<Receipt> oneCommand(@RequestBody Order order) {
            return oneCommand.mono(order);
        }
    }
}
