package dev.forge.idempotent.engine;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Time that only the test moves, and a timer that runs its tasks when told, on the test's thread. */
final class ManualTimer extends ScheduledThreadPoolExecutor {

    private final List<Runnable> once = new ArrayList<>();
    private final List<Runnable> repeated = new ArrayList<>();
    private long nanos;

    ManualTimer() {
        super(0);
    }

    long nanoTime() {
        return nanos;
    }

    Clock clock() {
        return new Clock() {
            @Override
            public Instant instant() {
                return Instant.EPOCH.plusNanos(nanos);
            }

            @Override
            public ZoneId getZone() {
                return ZoneOffset.UTC;
            }

            @Override
            public Clock withZone(ZoneId zone) {
                throw new UnsupportedOperationException();
            }
        };
    }

    /** Moves the time and runs nothing, as a pause of the JVM does. */
    void skip(Duration time) {
        nanos += time.toNanos();
    }

    /** Runs the repeated tasks, and then the others that are waiting, each once. */
    void tick() {
        repeated.forEach(Runnable::run);
        List<Runnable> due = List.copyOf(once);
        once.clear();
        due.forEach(Runnable::run);
    }

    /** Ticks after each second. */
    void pass(Duration time) {
        for (long i = 0; i < time.toSeconds(); i++) {
            skip(Duration.ofSeconds(1));
            tick();
        }
    }

    @Override
    public void execute(Runnable task) {
        once.add(task);
    }

    @Override
    public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
        once.add(new FutureTask<>(task));
        return null;
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long first, long delay, TimeUnit unit) {
        repeated.add(task);
        return null;
    }
}
