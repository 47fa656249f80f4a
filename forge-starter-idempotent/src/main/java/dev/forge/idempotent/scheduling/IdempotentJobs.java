package dev.forge.idempotent.scheduling;

import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.config.TriggerTask;

/** Gives a schedule that is registered in code the ticks that {@code @Scheduled} has. */
public final class IdempotentJobs {

    private IdempotentJobs() {}

    /**
     * A task whose calls of {@code @Idempotent} methods run once for each tick among all instances.
     *
     * <pre>{@code registrar.addTriggerTask(IdempotentJobs.task("settle", jobs::settle, new CronTrigger(cron)));}</pre>
     *
     * @param name the same on each instance, and different for each task
     * @param trigger a {@code PeriodicTrigger}, or one that gives each instance the same times, as a cron does
     */
    public static TriggerTask task(String name, Runnable task, Trigger trigger) {
        Schedule.Triggered schedule = new Schedule.Triggered(trigger);
        return new TriggerTask(new ScheduledJob(name, false, task, schedule), schedule);
    }
}
