package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of a job's method.
 *
 * @param run null for a method whose annotation says itself which calls are duplicates
 * @param quiet whether a call that need not run simply returns. The scheduler would log a refusal as an error
 * @param runsAlone whether it takes the lock that keeps other instances from running the job meanwhile
 */
record JobEntry(
        Method method,
        @Nullable Run run,
        boolean quiet,
        boolean runsAlone,
        @Nullable BooleanSupplier patience) implements EntryPoint {

    /**
     * @param id the same on each instance that is called for this run
     * @param group tells jobs of one method apart
     */
    record Run(Object id, @Nullable String group, Duration expire) {}

    @Override
    public @Nullable Object messageId() {
        return run == null ? null : run.id();
    }

    @Override
    public boolean isMessageIdUnique() {
        return true;
    }

    @Override
    public @Nullable String group() {
        return run == null ? null : run.group();
    }

    @Override
    public Policy policy(Policy declared) {
        return run == null ? declared : declared.withExpire(run.expire());
    }

    @Override
    public @Nullable Object replay(Call call, Result result) {
        return quiet ? nothing() : call.decode(result);
    }

    @Override
    public @Nullable Object refuse(IdempotentException refusal) {
        ErrorCode error = refusal.error();
        if (quiet
                && (error == ErrorCode.DUPLICATE
                        || error == ErrorCode.IN_PROGRESS
                        || error == ErrorCode.OUTCOME_UNKNOWN)) {
            return nothing();
        }
        throw refusal;
    }

    /** The scheduler ignores the value, but a proxy cannot return null for a primitive. */
    private @Nullable Object nothing() {
        Class<?> type = method.getReturnType();
        return type.isPrimitive() && type != void.class ? Array.get(Array.newInstance(type, 1), 0) : null;
    }
}
