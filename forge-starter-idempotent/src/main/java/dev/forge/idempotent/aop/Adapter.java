package dev.forge.idempotent.aop;

import dev.forge.idempotent.call.Body;
import dev.forge.idempotent.call.Entry;
import dev.forge.idempotent.call.Execution;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** A bean that connects a kind of entry point, such as a handler or a listener. */
public interface Adapter {

    /**
     * Called once for each guarded method. The usual answer is a guard that recognises the adapter's own calls, and
     * passes them on with an {@link Entry} of its own.
     *
     * @return {@code next} for a method that is none of this adapter's business
     * @throws IllegalArgumentException if the method cannot work, with the cause and the remedy
     */
    Guard adapt(GuardedMethod method, Guard next);

    /** Whether a class's annotation and the pointcut pass this method by, so that their attributes need not fit it. */
    default boolean leavesAlone(Method method) {
        return false;
    }

    /** A bean that wraps the method itself, inside its transaction, for operations that ask for the ledger. */
    interface Ledger {
        @Nullable
        Object around(Execution execution, Body method) throws Throwable;
    }
}
