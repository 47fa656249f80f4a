package dev.forge.idempotent.call;

import java.lang.reflect.UndeclaredThrowableException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The work that is guarded. */
@FunctionalInterface
public interface Body {

    @Nullable
    Object run() throws Throwable;

    /** A callback as a body, followed into its caller's transaction as a method would be. */
    static Body watched(Supplier<? extends @Nullable Object> callback) {
        return () -> {
            Execution execution = Execution.entering();
            return execution == null ? callback.get() : execution.work().watch(callback::get);
        };
    }

    /** Runs a body that can only throw unchecked exceptions. */
    static @Nullable Object unchecked(Body body) {
        try {
            return body.run();
        } catch (RuntimeException | Error failure) {
            throw failure;
        } catch (Throwable sneaked) {
            throw new UndeclaredThrowableException(sneaked);
        }
    }
}
