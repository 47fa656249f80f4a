package dev.forge.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** What records take in Redis, and what large arguments and results cost. */
final class SizeSuite {

    private static final int RECORDS = 50_000;
    private static final RedisScript<Long> USAGE = RedisScript.of(new ClassPathResource("usage.lua"), Long.class);

    private SizeSuite() {}

    static void run(Bench bench) throws Exception {
        memory(bench, "ours with no result", bench.orders::reject);
        CallSuite.sides(bench).forEach((name, side) -> memory(bench, name + " with a 200-byte result", side));
        Load load = new Load(4, Thread::new, Load.TURN.dividedBy(3));
        for (Payload.Shape shape : Payload.Shape.values()) {
            for (int bytes = 100; bytes <= 1_000_000; bytes *= 10) {
                Payload payload = Payload.of(shape, bytes);
                Function<Order, Payload> baseline =
                        order -> bench.baseline.guard(order.no(), payload, Payload.class, () -> {
                            bench.executions.count();
                            return payload;
                        });
                String title = String.format(Locale.ROOT, "%,d bytes of %s in and out, 4 threads", bytes, shape);
                new Turns(title, "calls/s")
                        .side("ours", () -> stored(bench, load, payload))
                        .side("baseline", () -> CallSuite.firstCalls(bench, load, baseline))
                        .run();
            }
        }
    }

    private static double stored(Bench bench, Load load, Payload payload) throws Exception {
        double rate = CallSuite.firstCalls(bench, load, order -> bench.orders.echo(order.no(), payload));
        bench.orders.echo("replayed", payload);
        Bench.expect(
                "for an equal replay", bench.orders.echo("replayed", payload).equals(payload), true);
        return rate;
    }

    private static void memory(Bench bench, String title, Function<Order, Receipt> side) {
        bench.reset();
        long before = Long.parseLong(bench.info("memory", "used_memory"));
        CallSuite.fill(bench, side, RECORDS);
        long used = Long.parseLong(bench.info("memory", "used_memory")) - before;
        System.out.printf(
                "- %s, bytes a record: %d by MEMORY USAGE; %d with Redis's tables%n",
                title, bench.guarded.getBean(StringRedisTemplate.class).execute(USAGE, List.of()), used / RECORDS);
    }
}
