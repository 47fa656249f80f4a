package dev.forge.idempotent.caller;

import dev.forge.idempotent.support.SpringInternals;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Predicate;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.util.ReflectionUtils;

/**
 * Makes Spring's executors carry the starter's context, beside the decorator that each has. They are left alone until
 * there is something to carry. A decorator bean would not do: Boot 3 applies none once there are two, and a scheduler
 * would repeat a job as whoever scheduled it.
 */
public final class ExecutorPostProcessor implements BeanPostProcessor, PriorityOrdered {

    private final List<TaskDecorator> carriers = new CopyOnWriteArrayList<>();
    private final Set<Object> untouched = Collections.newSetFromMap(new WeakHashMap<>());

    /** Adds to what the executors carry, also those that exist already. */
    public synchronized void carry(TaskDecorator carrier) {
        carriers.add(carrier);
        untouched.forEach(this::decorate);
        untouched.clear();
    }

    @Override
    public int getOrder() {
        return Ordered.LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (isExecutor(bean)) {
            add(bean);
        }
        return bean;
    }

    private synchronized void add(Object executor) {
        if (carriers.isEmpty()) {
            untouched.add(executor);
        } else {
            decorate(executor);
        }
    }

    private static boolean isExecutor(Object bean) {
        return bean instanceof ThreadPoolTaskExecutor
                || (bean instanceof SimpleAsyncTaskExecutor && !(bean instanceof TaskScheduler));
    }

    private void decorate(Object executor) {
        if (executor instanceof ThreadPoolTaskExecutor pool) {
            if (!overrides(pool, "beforeExecute", Thread.class, Runnable.class)
                    && !overrides(pool, "afterExecute", Runnable.class, Throwable.class)) {
                pool.setTaskDecorator(decorator(pool, task -> isPlain(task) || !mayCastTasks(pool)));
            }
        } else {
            ((SimpleAsyncTaskExecutor) executor).setTaskDecorator(decorator(executor, task -> true));
        }
    }

    /** The application's own decorator is given the task itself, whose type it may look at. */
    private TaskDecorator decorator(Object executor, Predicate<Runnable> mayBeWrapped) {
        TaskDecorator ours = task -> {
            Runnable wrapped = task;
            if (mayBeWrapped.test(task)) {
                for (TaskDecorator carrier : carriers) {
                    wrapped = carrier.decorate(wrapped);
                }
            }
            return wrapped;
        };
        TaskDecorator own = SpringInternals.taskDecorator(executor);
        return own == null ? ours : new CompositeTaskDecorator(List.of(own, ours));
    }

    /** A queue or a rejection handler of the application's own gets the decorated task, and may want its priority. */
    private static boolean mayCastTasks(ThreadPoolTaskExecutor pool) {
        return overrides(pool, "createQueue", int.class)
                || pool.getThreadPoolExecutor()
                                .getRejectedExecutionHandler()
                                .getClass()
                                .getEnclosingClass()
                        != ThreadPoolExecutor.class;
    }

    /** Whether the task has no type of the application's to be cast to, as with a lambda or a task of {@code @Async}. */
    private static boolean isPlain(Runnable task) {
        Class<?> type = task.getClass();
        return type.isHidden()
                ? List.of(type.getInterfaces()).equals(List.of(Runnable.class))
                : type.getName().startsWith("java.") || type.getName().startsWith("org.springframework.");
    }

    private static boolean overrides(ThreadPoolTaskExecutor pool, String name, Class<?>... parameters) {
        if (pool.getClass() == ThreadPoolTaskExecutor.class) {
            return false;
        }
        var method = ReflectionUtils.findMethod(pool.getClass(), name, parameters);
        return method != null && !method.getDeclaringClass().isAssignableFrom(ThreadPoolTaskExecutor.class);
    }
}
