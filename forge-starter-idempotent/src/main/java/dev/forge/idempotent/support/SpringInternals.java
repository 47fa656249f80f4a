package dev.forge.idempotent.support;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.SpelNodeImpl;

/**
 * The fields of Spring Framework that the starter reads because they have no getter. Each is first read at start-up, so
 * a version of Spring that has renamed one fails there.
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

    private static @Nullable Object read(Object owner, String field) {
        DirectFieldAccessor fields = new DirectFieldAccessor(owner);
        if (!fields.isReadableProperty(field)) {
            throw new IllegalStateException("@Idempotent needs the field " + field + " of "
                    + owner.getClass().getName() + ", which this version of Spring lacks. Upgrade the starter.");
        }
        return fields.getPropertyValue(field);
    }
}
