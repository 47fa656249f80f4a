package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.call.refusal.ErrorMessages;
import dev.forge.idempotent.call.refusal.Reference;
import dev.forge.idempotent.caller.Caller;
import dev.forge.idempotent.caller.Parent;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.support.EventLoops;
import dev.forge.idempotent.token.StoredTokens;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/**
 * Begins calls, and holds what they share.
 *
 * @param waiters a permit for each thread that may wait for another call
 * @param executor runs the application's code where it would otherwise run on an I/O thread
 * @param context carries a thread's context to the executor
 * @param withSteps the operations in which this instance has seen a guarded call
 */
public record CallFactory(
        KeyFactory keys,
        FormerKeys.Source formerKeys,
        Defaults defaults,
        Engine engine,
        ResultEncoder results,
        ErrorMessages messages,
        StoredTokens tokens,
        Observer observer,
        Semaphore waiters,
        Executor executor,
        TaskDecorator context,
        Set<String> withSteps) {

    /** The template takes any number of names. */
    private static final int MAX_WITH_STEPS = 10_000;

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

    /**
     * What a call keeps of the thread on which it began.
     *
     * @param keyless in a dry run, why the call has no key
     * @param keyParts for the {@link KeyLog}
     */
    record Beginning(
            Locale locale,
            @Nullable Runnable onReplay,
            boolean dryRun,
            @Nullable IdempotentException keyless,
            @Nullable String keyParts) {}

    /** Makes the call's key, or throws {@code key_missing} or {@code key_invalid}. In a dry run it does without a key. */
    public GuardedCall begin(Operation operation, KeyInputs inputs, EntryPoint entry, boolean dryRun) {
        long started = System.nanoTime();
        CallKey key;
        FormerKeys former = FormerKeys.NONE;
        IdempotentException keyless = null;
        String parts = null;
        try {
            key = keys.of(operation.rule(), inputs, entry);
            former = formerKeys.of(operation, inputs, entry, key);
            parts = KeyLog.partsOf(keys, key, inputs, entry);
        } catch (RuntimeException failure) {
            if (!dryRun) {
                throw failure instanceof IdempotentException refusal
                        ? report(operation, entry, refusal, false)
                        : failure;
            }
            keyless = asRefusal(failure);
            Digest any = keys.digest("keyless", ThreadLocalRandom.current().nextLong(), System.nanoTime());
            key = new CallKey(KeyKind.NONE, any, Fingerprint.NONE, false, Caller.NOBODY, null, null);
        }
        Beginning beginning = new Beginning(entry.locale(), Execution.replayTracker(), dryRun, keyless, parts);
        return new GuardedCall(this, operation, key, former, entry, currentRun(), beginning, started);
    }

    /** Tells the observers of a refusal that came before there was a key, and gives it its reference. */
    public IdempotentException report(
            Operation operation, EntryPoint entry, IdempotentException refusal, boolean dryRun) {
        String reference = Reference.keyless(operation.name(), refusal.error()).toString();
        Observer.Stop stop = new Observer.Stop(
                operation.name(), null, refusal.code(), reference, entry.route(), dryRun ? refusal.getMessage() : null);
        if (dryRun) {
            observer.wouldStop(stop, null);
        } else {
            observer.forCall().called(operation.name(), null, refusal.code());
            observer.stopped(stop);
        }
        return refusal.withReference(reference);
    }

    /** For a failure to make a key. The message of the application's own exception may hold a value. */
    public static IdempotentException asRefusal(RuntimeException failure) {
        return failure instanceof IdempotentException refusal
                ? refusal
                : ErrorCode.KEY_INVALID.exception(
                        "Making its key failed with " + failure.getClass().getName());
    }

    private @Nullable Run currentRun() {
        if (Completion.innermost() instanceof Execution outer) {
            return outer.run();
        }
        Parent message = Parent.ofThread();
        return message == null
                ? null
                : message.steps(Run.class, () -> new Run(this, new Run.OfMessage(message)), Run::undo);
    }

    /** The keys under which a record of such a call can be. Its own comes first. */
    public List<Lookup> keysOf(Operation operation, KeyInputs inputs, EntryPoint entry) {
        return keysOf(operation, inputs, entry, keys.of(operation.rule(), inputs, entry));
    }

    /** The same for a call whose own key is known. */
    public List<Lookup> keysOf(Operation operation, KeyInputs inputs, EntryPoint entry, CallKey key) {
        return Stream.concat(
                        Stream.of(new Lookup(key.digest(), record -> true)),
                        formerKeys.of(operation, inputs, entry, key).inStore().stream())
                .toList();
    }

    /** An operation that is known by its name alone, and has business keys. */
    public Operation operation(IdempotentOptions options, Type resultType) {
        String name = options.name();
        return new Operation(
                name,
                keys.ruleByName(name, name, options.scope()),
                options.mode(),
                defaults.with(options.expire(), options.lease(), options.waitFor(), options.onUnavailable()),
                options.expire() != null,
                resultType,
                null,
                options.keepOn(),
                "",
                false);
    }

    void noteSteps(Operation operation) {
        if (withSteps.size() < MAX_WITH_STEPS) {
            withSteps.add(operation.name());
        }
    }

    boolean hasSteps(Operation operation) {
        return withSteps.contains(operation.name());
    }
}
