package dev.forge.idempotent.caller;

import java.util.List;
import java.util.function.Consumer;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/**
 * Makes Spring's executors carry the caller and the parent call, beside the decorator that each has. A decorator bean
 * would not do: Boot 3 applies none once there are two, and a scheduler would repeat a job as whoever scheduled it.
 */
public record ExecutorPostProcessor(boolean required) implements BeanPostProcessor, PriorityOrdered {

    /** It has a setter alone. */
    private static final String FIELD = "taskDecorator";

    @Override
    public int getOrder() {
        return Ordered.LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ThreadPoolTaskExecutor pool) {
            decorate(bean, name, pool::setTaskDecorator);
        } else if (bean instanceof SimpleAsyncTaskExecutor simple && !(bean instanceof TaskScheduler)) {
            decorate(bean, name, simple::setTaskDecorator);
        }
        return bean;
    }

    private void decorate(Object executor, String name, Consumer<TaskDecorator> setter) {
        DirectFieldAccessor fields = new DirectFieldAccessor(executor);
        if (fields.isReadableProperty(FIELD)) {
            TaskDecorator ours = ThreadContext::carry;
            // The application's own is given the task itself, whose type it may look at.
            setter.accept(
                    fields.getPropertyValue(FIELD) instanceof TaskDecorator own
                            ? new CompositeTaskDecorator(List.of(own, ours))
                            : ours);
        } else if (required) {
            throw new IllegalStateException("@Idempotent cannot carry callers through the executor '" + name
                    + "': this version of Spring has no field " + FIELD + " in it. Upgrade the starter.");
        }
    }
}
