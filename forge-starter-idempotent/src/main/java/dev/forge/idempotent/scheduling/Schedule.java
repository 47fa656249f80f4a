package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.support.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** Follows one task's schedule, to tell which tick each of its runs is for. No two runs get the same one. */
sealed interface Schedule {

    /** The tick of the run that begins now. */
    Tick begin(ScheduledJob job);

    /** Whether one of its ticks has this time. */
    boolean includes(Instant time);

    /** Tells it from the other schedules of one method. */
    String name();

    /** Stands in for a trigger, and notes the times that it gives the scheduler. */
    final class Triggered implements Schedule, Trigger {

        private final Trigger trigger;
        private final @Nullable Periods periods;

        /** A scheduler with a thread for each run can ask for the next time before the last run has begun. */
        private final Queue<Instant> due = new ConcurrentLinkedQueue<>();

        Triggered(Trigger trigger) {
            this.trigger = trigger;
            this.periods = trigger instanceof PeriodicTrigger periodic
                    ? new Periods(periodic.getPeriodDuration(), periodic.isFixedRate())
                    : null;
        }

        @Override
        public @Nullable Instant nextExecution(TriggerContext context) {
            Instant next = trigger.nextExecution(context);
            if (next != null) {
                due.add(next);
            }
            return next;
        }

        @Override
        public Tick begin(ScheduledJob job) {
            Instant time = due.poll();
            if (time == null) {
                throw new IllegalStateException("The task " + job + " was run, but its trigger had given no time."
                        + " Schedule the runnable and the trigger of one IdempotentJobs.task together.");
            }
            if (periods != null) {
                return periods.next(job, time);
            }
            // Where summer time ends by half an hour, Spring gives one time over and over until the clock has passed
            // that.
            Instant next = cronTimeAfter(time);
            return new Tick(
                    job, time, next != null && next.isAfter(time) ? Duration.between(time, next) : Duration.ofDays(1));
        }

        @Override
        public boolean includes(Instant time) {
            return time.equals(cronTimeAfter(time.minusNanos(1)));
        }

        /** Any other trigger is the application's code, which only the scheduler may ask. */
        private @Nullable Instant cronTimeAfter(Instant time) {
            return trigger instanceof CronTrigger
                    ? trigger.nextExecution(new SimpleTriggerContext(time, time, time))
                    : null;
        }

        @Override
        public String name() {
            return trigger instanceof CronTrigger cron ? cron.getExpression() : "trigger";
        }
    }

    /** A fixed rate or delay that the scheduler times by itself. */
    final class Fixed implements Schedule {

        private final Periods periods;
        private final TimeSource time;

        /** When the next run of a rate is due, on the scheduler's own clock, which is {@code nanoTime}. */
        private long dueNanos;

        Fixed(@Nullable Instant start, Duration period, boolean isRate, TimeSource time) {
            this.periods = new Periods(period, isRate);
            this.time = time;
            Duration wait = start == null
                    ? Duration.ZERO
                    : Duration.between(time.clock().instant(), start);
            this.dueNanos = time.nanoTime() + Math.max(0, TimeUnit.NANOSECONDS.convert(wait));
        }

        /** A busy scheduler makes up for the runs of a rate in a burst, and each is for the period that it was due in. */
        @Override
        public synchronized Tick begin(ScheduledJob job) {
            long late = periods.isRate ? Math.max(0, time.nanoTime() - dueNanos) : 0;
            dueNanos += periods.nanos;
            return periods.next(job, time.clock().instant().minusNanos(late));
        }

        @Override
        public boolean includes(Instant tick) {
            return Periods.sinceEpoch(tick) % periods.nanos == 0;
        }

        @Override
        public String name() {
            return (periods.isRate ? "rate " : "delay ") + periods.nanos;
        }

        boolean isDelay() {
            return !periods.isRate;
        }
    }

    /** Instances start at different times, so they count the periods of a rate or a delay from the epoch. */
    final class Periods {

        private final long nanos;
        private final boolean isRate;
        private long last = Long.MIN_VALUE;

        private Periods(Duration period, boolean isRate) {
            this.nanos = Math.max(1, TimeUnit.NANOSECONDS.convert(period));
            this.isRate = isRate;
        }

        /** A rate that is due at a period's very end wavers between two, so it follows the clock only after a jump. */
        private synchronized Tick next(ScheduledJob job, Instant due) {
            long period = Math.floorDiv(sinceEpoch(due), nanos);
            last = period > last + (isRate ? 2 : 1) ? period : last + 1;
            return new Tick(job, Instant.EPOCH.plusNanos(last * nanos), Duration.ofNanos(nanos));
        }

        private static long sinceEpoch(Instant time) {
            return TimeUnit.NANOSECONDS.convert(Duration.between(Instant.EPOCH, time));
        }
    }
}
