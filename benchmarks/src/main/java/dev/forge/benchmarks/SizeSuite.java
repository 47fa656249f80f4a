package dev.forge.benchmarks;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.springframework.context.ConfigurableApplicationContext;

/** What records take in Redis, and what large arguments and results cost. */
final class SizeSuite {

    private static final int CALLS = 50_000;

    private interface Echo {
        Payload echo(String no, Payload payload);
    }

    private SizeSuite() {}

    static void memory(Bench bench) throws Exception {
        Traffic bare = Traffic.json(bench, bench.guarded, "/guarded");
        Traffic keyed = Traffic.keyed(bench, bench.guarded, "/guarded");
        memory(bench, "a bare JSON POST", () -> bare.fill(32, CALLS));
        memory(bench, "the same with Idempotency-Key and its response", () -> keyed.fill(32, CALLS));
        Map<String, Function<Order, Receipt>> services = new LinkedHashMap<>();
        services.put("a service with no result", bench.orders::reject);
        services.put("a service with a 200-byte result", bench.orders::replay);
        services.putAll(CallSuite.references(bench));
        for (Map.Entry<String, Function<Order, Receipt>> side : services.entrySet()) {
            memory(bench, side.getKey(), () -> CallSuite.fill(bench, side.getValue(), CALLS));
        }
    }

    static void run(Bench bench) throws Exception {
        try (ConfigurableApplicationContext application =
                bench.start(Bench.GUARD, Map.of("idempotent.max-result-size", "2MB"), Orders.class)) {
            largeValues(bench, application.getBean(Orders.class));
        }
    }

    private static void largeValues(Bench bench, Orders orders) throws Exception {
        Load load = new Load(4, Thread::new, Load.TURN.dividedBy(3));
        Echo baseline = (no, payload) -> bench.baseline.guard(no, payload, Payload.class, () -> {
            bench.executions.count();
            return payload;
        });
        for (Payload.Shape shape : Payload.Shape.values()) {
            for (int bytes : new int[] {1_000, 100_000, 1_000_000}) {
                Payload payload = Payload.of(shape, bytes);
                String title = String.format(Locale.ROOT, "%,d bytes of %s in and out, 4 threads", bytes, shape);
                Turns turns = new Turns(title, "calls/s")
                        .side("ours", () -> stored(bench, load, orders::echo, payload))
                        .side("with no fingerprint", () -> stored(bench, load, orders::echoByKeyAlone, payload))
                        .reference("baseline", () -> stored(bench, load, baseline, payload));
                bench.libraries.forEach(
                        library -> turns.reference(library.name(), () -> stored(bench, load, library::echo, payload)));
                turns.run();
            }
        }
    }

    private static double stored(Bench bench, Load load, Echo side, Payload payload) throws Exception {
        double rate = CallSuite.firstCalls(bench, load, order -> side.echo(order.no(), payload));
        side.echo("replayed", payload);
        Bench.expect("for an equal replay", side.echo("replayed", payload).equals(payload), true);
        return rate;
    }

    private static void memory(Bench bench, String title, Load.Step fill) throws Exception {
        bench.reset();
        long before = Long.parseLong(bench.info("memory", "used_memory"));
        fill.run();
        long used = Long.parseLong(bench.info("memory", "used_memory")) - before;
        System.out.printf("- %s: %d keys and %d bytes a call%n", title, bench.records() / CALLS, used / CALLS);
    }
}
