package dev.forge.idempotent.it.scheduling;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledFuture;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** A scheduler with one thread, which is the test's, and a clock that the test moves. */
public final class ManualScheduler implements TaskScheduler {

    private final List<Task> tasks = new CopyOnWriteArrayList<>();
    volatile Instant now;

    public ManualScheduler(Instant now) {
        this.now = now;
    }

    @Override
    public Clock getClock() {
        return Clock.fixed(now, ZoneOffset.UTC);
    }

    /** Runs a method's tasks now, for a time at which they were due. */
    public void fire(String method, Instant due) {
        List<Task> own = tasks.stream()
                .filter(task -> task.work.toString().endsWith("." + method))
                .toList();
        if (own.isEmpty()) {
            throw new AssertionError("No task of " + method);
        }
        for (Task task : own) {
            if (task.trigger != null) {
                task.trigger.nextExecution(new SimpleTriggerContext(Clock.fixed(due.minusMillis(1), ZoneOffset.UTC)));
            }
            task.work.run();
        }
    }

    /** When the next run can begin. */
    Instant nextRun() {
        Instant due = first().due();
        return due.isAfter(now) ? due : now;
    }

    /** A task takes time by moving {@link #now}. */
    void runNext() {
        Task task = first();
        now = nextRun();
        Instant due = task.due();
        Instant began = now;
        task.work.run();
        task.history.update(due, began, now);
        task.due = task.trigger != null ? null : (task.isRate ? due : now).plus(task.period);
    }

    private Task first() {
        return tasks.stream().min(Comparator.comparing(Task::due)).orElseThrow();
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable work, Trigger trigger) {
        return add(new Task(work, trigger, null, null, false));
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable work, Instant start) {
        throw new UnsupportedOperationException();
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable work, Instant start, Duration period) {
        return scheduleAtFixedRate(work, period);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable work, Duration period) {
        return add(new Task(work, null, now, period, true));
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable work, Instant start, Duration delay) {
        return scheduleWithFixedDelay(work, delay);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable work, Duration delay) {
        return add(new Task(work, null, now, delay, false));
    }

    private ScheduledFuture<?> add(Task task) {
        tasks.add(task);
        return null;
    }

    private final class Task {

        final Runnable work;
        final Trigger trigger;
        final Duration period;
        final boolean isRate;
        final SimpleTriggerContext history = new SimpleTriggerContext(getClock());
        Instant due;

        Task(Runnable work, Trigger trigger, Instant due, Duration period, boolean isRate) {
            this.work = work;
            this.trigger = trigger;
            this.due = due;
            this.period = period;
            this.isRate = isRate;
        }

        /** As Spring's schedulers do, it asks the trigger once for each run. */
        Instant due() {
            if (due == null) {
                due = trigger.nextExecution(history);
            }
            return due;
        }
    }
}
