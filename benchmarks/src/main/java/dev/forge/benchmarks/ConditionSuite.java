package dev.forge.benchmarks;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.springframework.context.ConfigurableApplicationContext;

/** First calls where waiting for Redis is not as on an idle machine with Redis beside it. */
final class ConditionSuite {

    private static final Duration DELAY = Duration.ofNanos(400_000);

    private ConditionSuite() {}

    static void run(Bench bench) throws Exception {
        try (DistantRedis redis = new DistantRedis(bench.redis.port(), DELAY);
                ConfigurableApplicationContext application = bench.start(
                        Bench.GUARD, Map.of("spring.data.redis.port", redis.port()), Orders.class, TwoScripts.class)) {
            Orders ours = application.getBean(Orders.class);
            TwoScripts baseline = application.getBean(TwoScripts.class);
            for (int threads : new int[] {200, 64, 1}) {
                Load load = Load.of(threads);
                new Turns("replies held back for 0.4 ms, " + threads + " threads", "calls/s")
                        .side("ours", () -> CallSuite.firstCalls(bench, load, ours::replay))
                        .side("baseline", () -> CallSuite.firstCalls(bench, load, baseline::pay))
                        .warmUps(threads == 200 ? 4 : 1)
                        .run();
            }
        }
        for (int threads : new int[] {64, 4}) {
            new Turns("a thread that computes on each core, " + threads + " threads", "calls/s")
                    .side("ours", () -> besideOtherWork(bench, threads, bench.orders::replay))
                    .side("baseline", () -> besideOtherWork(bench, threads, bench.baseline::pay))
                    .run();
        }
    }

    private static double besideOtherWork(Bench bench, int threads, Function<Order, Receipt> side) throws Exception {
        AtomicBoolean stop = new AtomicBoolean();
        Runnable computing = () -> {
            while (!stop.get()) {
                Thread.onSpinWait();
            }
        };
        for (int i = 0; i < Runtime.getRuntime().availableProcessors(); i++) {
            new Thread(computing).start();
        }
        try {
            return CallSuite.firstCalls(bench, Load.of(threads), side);
        } finally {
            stop.set(true);
        }
    }
}
