package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.support.TimeSource;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;

/** Gives the tasks of guarded methods their ticks on the way to the scheduler, and passes all others on as they are. */
record TickingScheduler(TaskScheduler scheduler, ScheduledMethods methods, TimeSource time) implements TaskScheduler {

    @Override
    public Clock getClock() {
        return scheduler.getClock();
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        Schedule.Triggered schedule = new Schedule.Triggered(trigger);
        ScheduledJob job = methods.jobOf(task, schedule);
        return job == null ? scheduler.schedule(task, trigger) : scheduler.schedule(job, schedule);
    }

    /** Such a method has a key or an expire, so its tick only says that the scheduler is calling. */
    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant start) {
        return scheduler.schedule(fixed(task, start, Duration.ZERO, false), start);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
        return scheduler.scheduleAtFixedRate(fixed(task, start, period, true), start, period);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        return scheduler.scheduleAtFixedRate(fixed(task, null, period, true), period);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
        return scheduler.scheduleWithFixedDelay(fixed(task, start, delay, false), start, delay);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return scheduler.scheduleWithFixedDelay(fixed(task, null, delay, false), delay);
    }

    private Runnable fixed(Runnable task, @Nullable Instant start, Duration period, boolean isRate) {
        return Objects.requireNonNullElse(methods.jobOf(task, new Schedule.Fixed(start, period, isRate, time)), task);
    }
}
