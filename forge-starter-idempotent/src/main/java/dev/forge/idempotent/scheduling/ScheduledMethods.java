package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.support.SpringInternals;
import dev.forge.idempotent.support.TimeSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * The guarded {@code @Scheduled} methods. Spring does not tell a method which run it is called for, so once there is
 * such a method, this puts a {@link TickingScheduler} between Spring and the application's scheduler. As a configurer
 * it has no order, and so comes after those of the application.
 */
final class ScheduledMethods implements SchedulingConfigurer, ApplicationListener<ContextRefreshedEvent> {

    /** An interface proxy has a generated name that says nothing of its bean. */
    private static final String ANY_CLASS = "*";

    private final TimeSource time;
    private final Map<String, Map<String, Schedule>> schedulesByTask = new ConcurrentHashMap<>();
    private volatile @Nullable ScheduledTaskRegistrar registrar;
    private @Nullable TaskScheduler ticking;

    ScheduledMethods(TimeSource time) {
        this.time = time;
    }

    /** Returns the names that the method's tasks can have. */
    synchronized Set<String> add(GuardedMethod method) {
        Set<String> names = Stream.concat(
                        Stream.concat(
                                        Stream.<Class<?>>iterate(
                                                method.beanClass(), Objects::nonNull, Class::getSuperclass),
                                        ClassUtils.getAllInterfacesForClassAsSet(method.beanClass()).stream())
                                .map(Class::getName),
                        Stream.of(ANY_CLASS))
                .map(type -> type + "." + method.method().getName())
                .collect(Collectors.toSet());
        names.forEach(name -> schedulesByTask.putIfAbsent(name, new ConcurrentHashMap<>()));
        install();
        return names;
    }

    @Override
    public synchronized void configureTasks(ScheduledTaskRegistrar given) {
        registrar = given;
        install();
    }

    private void install() {
        if (ticking == null && registrar != null && !schedulesByTask.isEmpty()) {
            ticking = new TickingScheduler(Objects.requireNonNull(registrar.getScheduler()), this, time);
            registrar.setTaskScheduler(ticking);
        }
    }

    /** Spring's own listener, which runs the configurers, comes before. Without ticks every instance would run every job. */
    @Override
    @SuppressWarnings("ReferenceEquality")
    public synchronized void onApplicationEvent(ContextRefreshedEvent event) {
        Assert.state(
                ticking == null || registrar == null || registrar.getScheduler() == ticking,
                "@Idempotent cannot follow the runs of @Scheduled methods, because a SchedulingConfigurer has replaced"
                        + " the scheduler after ours. Give that configurer an @Order.");
    }

    boolean isSchedulingEnabled() {
        return registrar != null;
    }

    /** The task with its ticks if it is a guarded method's, and else null. */
    @Nullable
    ScheduledJob jobOf(Runnable task, Schedule schedule) {
        // A task shows its method only as text, which is what the actuator lists. It may name the proxy's class.
        String name = SpringInternals.textOf(task).replaceFirst("\\$\\$SpringCGLIB.*\\.", ".");
        name = name.replaceFirst(".*\\$Proxy\\d+\\.", ANY_CLASS + ".");
        Map<String, Schedule> schedules = schedulesByTask.get(name);
        if (schedules == null) {
            return null;
        }
        schedules.put(schedule.name(), schedule);
        return new ScheduledJob(name, true, task, schedule);
    }

    /** Names a run by its time. Where schedules of one method meet, all but the first add their own name. */
    Object idOf(Tick tick) {
        String own = tick.job.schedule().name();
        boolean taken = schedulesByTask.getOrDefault(tick.job.name(), Map.of()).values().stream()
                .anyMatch(other -> other.name().compareTo(own) < 0 && other.includes(tick.time));
        return taken ? List.of(tick.time.toString(), own) : tick.time.toString();
    }
}
