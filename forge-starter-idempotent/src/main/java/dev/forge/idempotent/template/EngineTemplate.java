package dev.forge.idempotent.template;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.IdempotentTemplate.ItemResult;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.call.CallBatch;
import dev.forge.idempotent.call.CallFactory;
import dev.forge.idempotent.call.Execution;
import dev.forge.idempotent.call.GuardedCall;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.key.KeyInputs;
import dev.forge.idempotent.spi.Batch;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/** The template, on the same calls as the annotation. */
@SuppressWarnings({"unchecked", "NullAway"}) // A result is the callback's own, or was decoded by its type.
public final class EngineTemplate implements IdempotentTemplate {

    private final CallFactory calls;
    private final GlobalSwitch globalSwitch;

    public EngineTemplate(CallFactory calls, GlobalSwitch globalSwitch) {
        this.calls = calls;
        this.globalSwitch = globalSwitch;
    }

    @Override
    public <T extends @Nullable Object> T execute(
            IdempotentOptions options,
            Object key,
            @Nullable Object fingerprint,
            ParameterizedTypeReference<T> resultType,
            Supplier<T> callback) {
        if (!globalSwitch.isOn(options.name())) {
            return callback.get();
        }
        GuardedCall call = calls.begin(
                calls.operation(options, resultType.getType()),
                new KeyInputs.Given(key, fingerprint),
                EntryPoint.PLAIN,
                globalSwitch.isDryRun(options.name()));
        return (T) Invocation.unchecked(() -> call.run(watched(callback)));
    }

    @Override
    public <I, T extends @Nullable Object> List<ItemResult<T>> executeEach(
            IdempotentOptions options,
            List<I> items,
            Function<I, ?> key,
            ParameterizedTypeReference<T> resultType,
            Function<I, T> callback) {
        if (!globalSwitch.isOn(options.name())) {
            return items.stream()
                    .map(item -> new ItemResult<T>(callback.apply(item), true, null))
                    .toList();
        }
        Operation operation = calls.operation(options, resultType.getType());
        boolean dryRun = globalSwitch.isDryRun(options.name());
        List<GuardedCall> begun = items.stream()
                .map(item ->
                        calls.begin(operation, new KeyInputs.Given(key.apply(item), item), EntryPoint.PLAIN, dryRun))
                .toList();
        List<ItemResult<T>> results = new ArrayList<>();
        List<CompletableFuture<?>> settlements = new ArrayList<>();
        try (CallBatch batch = new CallBatch()) {
            begun.forEach(batch::add);
            for (I item : items) {
                if (batch.nextRepeats()) {
                    // An earlier item has this key. If that one failed, the key is taken until Redis has freed it.
                    settlements.forEach(Futures::await);
                    settlements.clear();
                }
                results.add(executeNext(
                        batch, begun.get(results.size()), watched(() -> callback.apply(item)), settlements));
            }
            return results;
        } finally {
            settlements.forEach(Futures::await);
        }
    }

    /** Only the item's own refusal becomes its result. One that the callback throws is the callback's failure. */
    private <T extends @Nullable Object> ItemResult<T> executeNext(
            Batch batch, GuardedCall call, Invocation body, List<CompletableFuture<?>> settlements) {
        Decision decision;
        try {
            decision = batch.next();
            if (decision instanceof Decision.Replay || decision instanceof Decision.Refuse) {
                return new ItemResult<T>((T) call.answer(decision), false, null);
            }
        } catch (IdempotentException refusal) {
            return new ItemResult<T>(null, false, refusal);
        }
        return new ItemResult<T>(
                (T) Invocation.unchecked(() -> call.carryOut(decision, body, settlements::add)), true, null);
    }

    /** A callback, followed into its caller's transaction as a method would be. */
    static Invocation watched(Supplier<? extends @Nullable Object> callback) {
        return () -> {
            Execution running = Execution.entering();
            return running == null ? callback.get() : running.transaction().watch(callback::get);
        };
    }

    @Override
    public Optional<KeyState> find(IdempotentOptions options, Object key) {
        return keysOf(options, key).stream()
                .flatMap(each -> ask(each.find(calls.engine())).stream())
                .findFirst()
                .map(StoredRecord::state);
    }

    @Override
    public boolean forget(IdempotentOptions options, Object key) {
        List<Lookup> keys = keysOf(options, key);
        boolean forgotten = ask(calls.engine().forget(keys.get(0).key()));
        for (Lookup former : keys.subList(1, keys.size())) {
            forgotten |= ask(former.find(calls.engine())).isPresent()
                    && ask(calls.engine().forget(former.key()));
        }
        return forgotten;
    }

    private static <T> T ask(CompletableFuture<T> question) {
        try {
            return Futures.await(question);
        } catch (StoreUnavailableException e) {
            throw ErrorCode.STORE_UNAVAILABLE.exception("The store is unavailable: " + e.getMessage());
        }
    }

    private List<Lookup> keysOf(IdempotentOptions options, Object key) {
        return calls.keysOf(calls.operation(options, Void.class), new KeyInputs.Given(key, null), EntryPoint.PLAIN);
    }
}
