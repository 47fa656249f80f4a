package dev.forge.benchmarks;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.support.TimeSource;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/** What a tick costs the instance that runs it, and one that skips it. */
final class JobSuite {

    private JobSuite() {}

    /** A clock that moves when it is told to, so that each call can be a new tick. */
    static class Hours implements TimeSource {
        private final Instant start = Instant.now();
        private final AtomicLong hour = new AtomicLong();

        void advance() {
            hour.incrementAndGet();
        }

        @Override
        public Clock clock() {
            return Clock.fixed(start.plus(Duration.ofHours(hour.get())), ZoneOffset.UTC);
        }
    }

    /** Scheduling is not enabled. The suite runs the task that Spring would make of it. */
    public static class Job {
        private final Executions executions;

        Job(Executions executions) {
            this.executions = executions;
        }

        @Idempotent
        @Scheduled(cron = "@hourly")
        public void run() {
            executions.count();
        }
    }

    static void run(Bench bench) throws Exception {
        try (ConfigurableApplicationContext context = bench.start(Bench.GUARD, Map.of(), Job.class, Hours.class)) {
            Hours hours = context.getBean(Hours.class);
            Runnable task = new ScheduledMethodRunnable(context.getBean(Job.class), Job.class.getMethod("run"));
            Function<Order, ?> tick = order -> {
                hours.advance();
                task.run();
                return order;
            };
            Load one = Load.of(1);
            new Turns("A scheduled job", "µs a tick")
                    .side("run", () -> 1e6 / CallSuite.firstCalls(bench, one, tick))
                    .side("skipped", () -> {
                        bench.reset();
                        Objects.requireNonNull(tick.apply(Order.next()));
                        double rate = one.run(task::run).rate();
                        bench.check(1, 1);
                        return 1e6 / rate;
                    })
                    .side("a guarded local method", () -> 1e6 / CallSuite.firstCalls(bench, one, bench.orders::replay))
                    .run();
        }
    }
}
