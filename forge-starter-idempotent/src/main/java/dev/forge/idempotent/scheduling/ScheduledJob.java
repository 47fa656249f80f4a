package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.spi.Invocation;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.SchedulingAwareRunnable;

/**
 * A task that runs with its {@link Tick}.
 *
 * @param name the application's for a task that it registers, and else that of the {@code @Scheduled} method
 */
record ScheduledJob(String name, boolean isAnnotated, Runnable task, Schedule schedule)
        implements SchedulingAwareRunnable {

    @Override
    public void run() {
        Invocation.unchecked(() -> Tick.asCurrent(schedule.begin(this), () -> {
            task.run();
            return null;
        }));
    }

    @Override
    public boolean isLongLived() {
        return task instanceof SchedulingAwareRunnable aware && aware.isLongLived();
    }

    @Override
    public @Nullable String getQualifier() {
        return task instanceof SchedulingAwareRunnable aware ? aware.getQualifier() : null;
    }

    @Override
    public String toString() {
        return isAnnotated ? task.toString() : name;
    }
}
