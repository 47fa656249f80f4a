package dev.forge.idempotent.support;

import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.scheduling.support.ScheduledTaskObservationContext;
import org.springframework.util.ClassUtils;

/**
 * The fields of Spring Framework that the starter reads because they have no getter. Those that current versions
 * need are first read at start-up, so a version of Spring that has renamed one fails there.
 */
public final class SpringInternals {

    /** The settings of Spring MVC's {@code DeferredResult}. */
    public enum DeferredSetting {
        TIMEOUT("timeoutValue"),
        TIMEOUT_RESULT("timeoutResult"),
        ON_TIMEOUT("timeoutCallback"),
        ON_ERROR("errorCallback"),
        ON_COMPLETION("completionCallback");

        private final String field;

        DeferredSetting(String field) {
            this.field = field;
        }

        public @Nullable Object of(Object deferredResult) {
            return read(deferredResult, field);
        }
    }

    private SpringInternals() {}

    /** The decorator that the application has set on one of Spring's executors. */
    public static @Nullable TaskDecorator taskDecorator(Object executor) {
        return (TaskDecorator) read(executor, "taskDecorator");
    }

    /** The array that holds an expression's operands, in which they can be replaced. */
    public static SpelNodeImpl[] operands(SpelNode node) {
        return (SpelNodeImpl[]) Objects.requireNonNull(read(node, "children"));
    }

    /** How many savepoints a {@code ConnectionHolder} has set. Needed before Spring 6.2. */
    public static int savepoints(Object holder) {
        return (Integer) Objects.requireNonNull(read(holder, "savepointCounter"));
    }

    /** For the first releases of Spring 6.1, whose {@code WebAsyncManager} has no getter. */
    public static @Nullable Object asyncWebRequest(Object manager) {
        return read(manager, "asyncWebRequest");
    }

    /** The class and method of a {@code @Scheduled} task. Before Spring 6.2, a reactive one does not have them as its text. */
    public static String textOf(Runnable task) {
        return task.getClass().getName().endsWith(".ScheduledAnnotationReactiveSupport$SubscribingRunnable")
                        && read(task, "contextSupplier") instanceof Supplier<?> contexts
                        && contexts.get() instanceof ScheduledTaskObservationContext context
                ? ClassUtils.getQualifiedMethodName(context.getMethod())
                : task.toString();
    }

    private static @Nullable Object read(Object owner, String field) {
        DirectFieldAccessor fields = new DirectFieldAccessor(owner);
        if (!fields.isReadableProperty(field)) {
            throw new IllegalStateException("@Idempotent needs the field " + field + " of "
                    + owner.getClass().getName() + ", which this version of Spring lacks. Upgrade the starter.");
        }
        return fields.getPropertyValue(field);
    }
}
