package dev.forge.benchmarks;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.scheduling.IdempotentJobs;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.config.TriggerTask;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** What a tick costs the instance that runs it, and one that skips it. The suite stands in for the scheduler. */
final class JobSuite {

    private JobSuite() {}

    public static class Job {
        private final Executions executions;

        Job(Executions executions) {
            this.executions = executions;
        }

        @Idempotent
        public void run() {
            executions.count();
        }
    }

    static void run(Bench bench) throws Exception {
        try (ConfigurableApplicationContext context = bench.start(Bench.GUARD, Map.of(), Job.class)) {
            AtomicLong second = new AtomicLong();
            TriggerTask task = IdempotentJobs.task(
                    "job", context.getBean(Job.class)::run, past -> Instant.ofEpochSecond(second.get()));
            Runnable sameTick = () -> {
                task.getTrigger().nextExecution(new SimpleTriggerContext());
                task.getRunnable().run();
            };
            Function<Order, ?> nextTick = order -> {
                second.incrementAndGet();
                sameTick.run();
                return order;
            };
            Load one = Load.of(1);
            new Turns("A scheduled job", "µs a tick")
                    .side("run", () -> 1e6 / CallSuite.firstCalls(bench, one, nextTick))
                    .side("skipped", () -> {
                        bench.reset();
                        second.incrementAndGet();
                        double rate = one.run(sameTick::run).rate();
                        bench.check(1, 1);
                        return 1e6 / rate;
                    })
                    .side("a guarded local method", () -> 1e6 / CallSuite.firstCalls(bench, one, bench.orders::replay))
                    .run();
        }
    }
}
