package dev.forge.benchmarks;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.rpc.feign.IdempotentFeign;
import dev.forge.idempotent.test.server.Machine;
import feign.Feign;
import feign.Headers;
import feign.RequestLine;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import org.apache.dubbo.config.ReferenceConfig;
import org.apache.dubbo.config.annotation.DubboService;
import org.apache.dubbo.config.spring.context.annotation.EnableDubbo;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** What the guard adds to a remote call, beside what the baseline adds. One caller, so times add up. */
public final class RpcSuite {

    /** Given a plain 127.0.0.1, Dubbo would use the network card. */
    private static final String LOOPBACK = "::ffff:" + Machine.LOOPBACK;

    private RpcSuite() {}

    /** The remote service. */
    public interface Payments {
        Receipt plain(Order order);

        Receipt guarded(Order order);

        Receipt baseline(Order order);
    }

    interface Client {
        @RequestLine("POST /plain")
        @Headers("Content-Type: application/json")
        String plain(String order);

        @RequestLine("POST /guarded")
        @Headers("Content-Type: application/json")
        String guarded(String order);

        @RequestLine("POST /baseline")
        @Headers("Content-Type: application/json")
        String baseline(String order);
    }

    @EnableDubbo(scanBasePackages = "none")
    static class Exporting {
        @Bean
        @DubboService
        Provider provider(Executions executions, TwoScripts baseline) {
            return new Provider(executions, baseline);
        }
    }

    /** Its provider. */
    public static class Provider implements Payments {
        private final Executions executions;

        private final TwoScripts baseline;

        Provider(Executions executions, TwoScripts baseline) {
            this.executions = executions;
            this.baseline = baseline;
        }

        @Override
        public Receipt baseline(Order order) {
            return baseline.pay(order);
        }

        @Override
        public Receipt plain(Order order) {
            return executions.run(order);
        }

        @Override
        @Idempotent
        public Receipt guarded(Order order) {
            return executions.run(order);
        }
    }

    static void run(Bench bench) throws Exception {
        System.setProperty("DUBBO_IP_TO_BIND", LOOPBACK);
        int port = Machine.freePort();
        try (ConfigurableApplicationContext unused =
                bench.start(Bench.GUARD, Map.of("dubbo.protocol.port", port), Exporting.class, TwoScripts.class)) {
            Payments plain = reference(port, "default");
            Payments keyed = reference(port, "idempotency-key");
            compare(bench, "Dubbo", keyed::guarded, plain::baseline, plain::plain);
        }
        try (ConfigurableApplicationContext server = Endpoints.start(bench, Bench.GUARD, false)) {
            String url = "http://" + Machine.LOOPBACK + ":" + Endpoints.port(server);
            IdempotentFeign keys = new IdempotentFeign();
            Client keyed =
                    Feign.builder().requestInterceptor(keys).addCapability(keys).target(Client.class, url);
            Client plain = Feign.builder().target(Client.class, url);
            compare(
                    bench,
                    "Feign",
                    order -> keyed.guarded(order.json()),
                    order -> plain.baseline(order.json()),
                    order -> plain.plain(order.json()));
        }
    }

    private static Payments reference(int port, String filter) {
        ReferenceConfig<Payments> reference = new ReferenceConfig<>();
        reference.setInterface(Payments.class);
        reference.setUrl("dubbo://[" + LOOPBACK + "]:" + port);
        reference.setScope("remote");
        reference.setTimeout(10_000);
        reference.setFilter(filter);
        return reference.get();
    }

    static void compare(
            Bench bench, String kind, Function<Order, ?> guarded, Function<Order, ?> baseline, Function<Order, ?> plain)
            throws Exception {
        // One caller makes too few calls for the JIT compiler to finish with them.
        Load several = new Load(16, Thread::new, Duration.ofSeconds(3));
        for (int round = 0; round < 3; round++) {
            CallSuite.firstCalls(bench, several, guarded);
            CallSuite.firstCalls(bench, several, baseline);
            CallSuite.firstCalls(bench, several, plain, 0);
        }
        compareWarm(bench, kind, guarded, baseline, plain);
    }

    static void compareWarm(
            Bench bench, String kind, Function<Order, ?> guarded, Function<Order, ?> baseline, Function<Order, ?> plain)
            throws Exception {
        Load one = Load.of(1);
        double[] micros = new Turns(kind + ", one caller", "µs a call")
                .side("guarded", () -> 1e6 / CallSuite.firstCalls(bench, one, guarded))
                .reference("baseline", () -> 1e6 / CallSuite.firstCalls(bench, one, baseline))
                .reference("unguarded", () -> 1e6 / CallSuite.firstCalls(bench, one, plain, 0))
                .run();
        double ours = micros[0] - micros[2];
        double theirs = micros[1] - micros[2];
        System.out.printf(
                "  - the guard adds %s µs and the baseline %s µs: %s of it%n",
                Turns.number(ours), Turns.number(theirs), Turns.number(ours / theirs));
    }
}
