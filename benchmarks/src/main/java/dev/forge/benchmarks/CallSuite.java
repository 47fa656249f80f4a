package dev.forge.benchmarks;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** A service on the threads of a pool in a web application, beside the baseline and the libraries. */
final class CallSuite {

    private static final int KNOWN_ORDERS = 10_000;

    private interface Measure {
        double of(Function<Order, Receipt> side) throws Exception;
    }

    private CallSuite() {}

    static void run(Bench bench) throws Exception {
        for (int threads : new int[] {64, 4, 1}) {
            turns(
                            bench,
                            "first calls, " + threads + " threads",
                            "calls/s",
                            side -> firstCalls(bench, Load.of(threads), side))
                    .reference("one command", () -> firstCalls(bench, Load.of(threads), bench.oneCommand::pay))
                    .warmUps(threads == 64 ? 4 : 1)
                    .run();
        }
        turns(bench, "duplicates, 64 threads", "calls/s", side -> duplicates(bench, side))
                .run();
        if (Runtime.version().feature() >= 21) {
            ThreadFactory virtual = new VirtualThreadTaskExecutor().getVirtualThreadFactory();
            Load load = new Load(1000, virtual, Load.TURN);
            turns(bench, "first calls, 1,000 virtual threads", "calls/s", side -> firstCalls(bench, load, side))
                    .reference("one command", () -> firstCalls(bench, load, bench.oneCommand::pay))
                    .run();
        }
        turns(bench, "JVM CPU per first call, at 2,000 calls a second", "µs", side -> ownCpu(bench, side))
                .warmUps(1)
                .run();
        turns(bench, "Redis CPU per first call, 64 threads", "µs", side -> redisCpu(bench, side))
                .warmUps(1)
                .run();
    }

    static Map<String, Function<Order, Receipt>> references(Bench bench) {
        Map<String, Function<Order, Receipt>> sides = new LinkedHashMap<>();
        sides.put("baseline", bench.baseline::pay);
        bench.libraries.forEach(library -> sides.put(library.name(), library::pay));
        return sides;
    }

    private static Turns turns(Bench bench, String title, String unit, Measure measure) {
        Turns turns = new Turns(title, unit);
        turns.side("ours", () -> measure.of(bench.orders::replay));
        references(bench).forEach((name, side) -> turns.reference(name, () -> measure.of(side)));
        return turns;
    }

    static double firstCalls(Bench bench, Load load, Function<Order, ?> side) throws Exception {
        return firstCalls(bench, load, side, 1);
    }

    static double firstCalls(Bench bench, Load load, Function<Order, ?> side, int recordsPerCall) throws Exception {
        bench.reset();
        Load.Done done = load.run(() -> Objects.requireNonNull(side.apply(Order.next())));
        bench.check(done.calls(), done.calls() * recordsPerCall);
        return done.rate();
    }

    /** The keys are many, so that two threads seldom ask for one at the same time and share the answer. */
    private static double duplicates(Bench bench, Function<Order, Receipt> side) throws Exception {
        fill(bench, side, KNOWN_ORDERS);
        Load.Done done = Load.of(64).run(() -> {
            Order order = Order.numbered(ThreadLocalRandom.current().nextInt(KNOWN_ORDERS));
            Bench.expect("as the receipt", side.apply(order), Receipt.of(order));
        });
        bench.check(0, KNOWN_ORDERS);
        return done.rate();
    }

    /** Leaves Redis with the records of the orders that are numbered from zero. */
    static void fill(Bench bench, Function<Order, ?> side, int orders) throws Exception {
        bench.reset();
        Load.of(64).share((first, step) -> {
            for (int i = first; i < orders; i += step) {
                Objects.requireNonNull(side.apply(Order.numbered(i)));
            }
        });
        bench.check(orders, orders);
    }

    /** Across a network it includes the proxy's, which is the same for each command of either side. */
    private static double ownCpu(Bench bench, Function<Order, Receipt> side) throws Exception {
        bench.reset();
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        long before = system.getProcessCpuTime();
        Load.Done done = new Load(8, Thread::new, Load.TURN.multipliedBy(2))
                .paced(2000, () -> Objects.requireNonNull(side.apply(Order.next())));
        long used = system.getProcessCpuTime() - before;
        bench.check(done.calls(), done.calls());
        return (double) used / 1e3 / (double) done.calls();
    }

    private static double redisCpu(Bench bench, Function<Order, Receipt> side) throws Exception {
        bench.reset();
        double before = bench.redisCpuSeconds();
        Load.Done done = Load.of(64).run(() -> Objects.requireNonNull(side.apply(Order.next())));
        double used = bench.redisCpuSeconds() - before;
        bench.check(done.calls(), done.calls());
        return used * 1e6 / (double) done.calls();
    }
}
