package dev.forge.idempotent.observe;

import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** The Micrometer meters. */
record Metrics(Statistics statistics, EventObserver events, Engine engine, GlobalSwitch globalSwitch)
        implements MeterBinder {

    @Override
    public void bindTo(MeterRegistry registry) {
        gauge(registry, "running", "Calls that hold a key", engine::running);
        gauge(registry, "waiting", "Duplicates that wait for another call", engine::waiting);
        gauge(registry, "unconfirmed", "Records that the store has yet to accept", engine::unconfirmed);
        gauge(
                registry,
                "breaker.open",
                "1 during an outage",
                () -> engine.outage().isPresent() ? 1 : 0);
        gauge(registry, "enabled", "1 while the switch is on", () -> globalSwitch.isOn() ? 1 : 0);
        gauge(registry, "dry.run", "1 while the switch is on a dry run", () -> globalSwitch.isDryRun() ? 1 : 0);
        gauge(
                registry,
                "store.evicting",
                "1 while Redis has a policy that evicts",
                () -> engine.eviction().policy() == null ? 0 : 1);
        FunctionCounter.builder(
                        "idempotent.store.evictions",
                        engine,
                        same -> same.eviction().keys())
                .description("Keys that Redis has evicted")
                .register(registry);
        counter(
                registry,
                "records.lost",
                "Finished records that the store had lost, and were written back",
                statistics.lostRecords);
        counter(registry, "outages", "Outages of the store", statistics.outages);
        counter(registry, "leases.lost", "Running calls whose record was gone", statistics.lostLeases);
        counter(registry, "events.dropped", "Events that listeners were too slow for", events.dropped);
        statistics.dryRun.exportTo(
                (series, count) -> FunctionCounter.builder("idempotent.dry.run.calls", count, LongAdder::sum)
                        .description("Calls that ran in a dry run, and would have been stopped")
                        .tags(
                                "operation",
                                series.operation(),
                                "outcome",
                                series.outcome(),
                                "after",
                                series.after().label())
                        .register(registry));
        statistics.exportTo(operation -> new OfOperation(registry, operation));
    }

    private static void gauge(MeterRegistry registry, String name, String description, Supplier<Number> value) {
        Gauge.builder("idempotent." + name, value).description(description).register(registry);
    }

    private static void counter(MeterRegistry registry, String name, String description, LongAdder count) {
        FunctionCounter.builder("idempotent." + name, count, LongAdder::sum)
                .description(description)
                .register(registry);
    }

    private static final class OfOperation implements Tally.Meters {

        private final Counter[] calls;
        private final Timer overhead;

        /** Every outcome starts at zero, because a monitor sees no increase in a series that begins with it. */
        OfOperation(MeterRegistry registry, String operation) {
            calls = Tally.OUTCOMES.stream()
                    .map(outcome -> Counter.builder("idempotent.calls")
                            .description("Guarded calls")
                            .tags("operation", operation, "outcome", outcome)
                            .register(registry))
                    .toArray(Counter[]::new);
            overhead = Timer.builder("idempotent.overhead")
                    .description("What guarding adds to a call, without waiting for another")
                    .tag("operation", operation)
                    .register(registry);
        }

        @Override
        public void count(int outcome) {
            calls[outcome].increment();
        }

        @Override
        public void time(long nanos) {
            overhead.record(nanos, TimeUnit.NANOSECONDS);
        }
    }
}
