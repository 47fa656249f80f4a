package dev.forge.idempotent.aop;

import dev.forge.idempotent.call.Entry;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Guards the calls of one method. */
@FunctionalInterface
public interface Guard {

    /** Leaves the method alone. */
    Guard NONE = (invocation, entry) -> invocation.proceed();

    @Nullable
    Object invoke(MethodInvocation invocation, Entry entry) throws Throwable;
}
