package dev.forge.idempotent.call;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.caller.Parent;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.support.EventLoops;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.springframework.core.task.TaskDecorator;

/**
 * Begins calls, and holds what they share.
 *
 * @param waiters a permit for each thread that may wait for another call
 * @param executor runs the application's code where it would otherwise run on an I/O thread
 * @param context carries a thread's context to the executor
 */
public record CallFactory(
        KeyFactory keys,
        Upgrade upgrade,
        Defaults defaults,
        Engine engine,
        ResultEncoder results,
        ErrorMessages messages,
        StoredTokens tokens,
        Observer observer,
        Semaphore waiters,
        Executor executor,
        TaskDecorator context) {

    /** An executor for one task, which runs with the context that this thread has now. An event loop has none. */
    Executor carryingContext(Executor target) {
        if (EventLoops.isCurrent()) {
            return target;
        }
        CompletableFuture<Runnable> given = new CompletableFuture<>();
        Runnable carried = context.decorate(() -> given.join().run());
        return task -> {
            given.complete(task);
            target.execute(carried);
        };
    }

    /** Makes the call's key, or throws {@code key_missing} or {@code key_invalid}. */
    public GuardedCall begin(Operation operation, KeyInputs inputs, EntryPoint entry) {
        long started = System.nanoTime();
        CallKey key;
        try {
            key = keys.of(operation.rule(), inputs, entry);
        } catch (IdempotentException e) {
            observer.forCall().called(operation.name(), null, e.code());
            throw e;
        }
        Parent parent = Completion.innermost() instanceof Execution outer ? outer.asParent() : Parent.ofThread();
        FormerKey former = upgrade.formerKey(operation, inputs, entry, key);
        return new GuardedCall(
                this, operation, key, former, entry, parent, entry.locale(), Execution.replayTracker(), started);
    }
}
