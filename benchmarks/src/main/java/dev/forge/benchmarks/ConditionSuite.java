package dev.forge.benchmarks;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** First calls on a machine whose cores have other work. */
final class ConditionSuite {

    private ConditionSuite() {}

    static void run(Bench bench) throws Exception {
        for (int threads : new int[] {64, 4}) {
            new Turns("a thread that computes on each core, " + threads + " threads", "calls/s")
                    .side("ours", () -> besideOtherWork(bench, threads, bench.orders::replay))
                    .reference("baseline", () -> besideOtherWork(bench, threads, bench.baseline::pay))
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
