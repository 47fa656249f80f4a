package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.spi.Invocation;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One scheduled run of a task. The thread that runs the task holds it for the guarded methods inside. */
final class Tick {

    private static final ThreadLocal<@Nullable Tick> CURRENT = new ThreadLocal<>();

    private static final Duration LEAST_MEMORY = Duration.ofMinutes(10);
    private static final Duration MOST_MEMORY = Duration.ofDays(1);
    private static final int PERIODS_REMEMBERED = 1000;

    final ScheduledJob job;

    /** The same on each instance, however late it comes to this run. */
    final Instant time;

    private final Duration period;
    private final Map<Object, Integer> calls = new ConcurrentHashMap<>();

    Tick(ScheduledJob job, Instant time, Duration period) {
        this.job = job;
        this.time = time;
        this.period = period;
    }

    static @Nullable Tick current() {
        return CURRENT.get();
    }

    static @Nullable Object asCurrent(@Nullable Tick tick, Invocation body) throws Throwable {
        Tick outer = CURRENT.get();
        CURRENT.set(tick);
        try {
            return body.run();
        } finally {
            CURRENT.set(outer);
        }
    }

    /** How long Redis remembers the run, for an instance whose scheduler is busy or whose clock is behind. */
    Duration expire() {
        Duration memory = period.multipliedBy(PERIODS_REMEMBERED);
        if (memory.compareTo(LEAST_MEMORY) < 0) {
            memory = LEAST_MEMORY;
        }
        return period.plus(memory.compareTo(MOST_MEMORY) < 0 ? memory : MOST_MEMORY);
    }

    /** Counts a call, and tells how many equal ones this run has made with it. */
    int count(Object call) {
        return calls.merge(call, 1, Integer::sum);
    }

    /** Takes a failed call back, so that its retry has its number. */
    void uncount(Object call) {
        calls.merge(call, -1, Integer::sum);
    }
}
