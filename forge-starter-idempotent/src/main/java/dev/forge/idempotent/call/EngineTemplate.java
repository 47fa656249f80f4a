package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.codec.Digest;
import dev.forge.idempotent.engine.Claim;
import dev.forge.idempotent.engine.Verdict;
import dev.forge.idempotent.key.Inputs;
import dev.forge.idempotent.store.Futures;
import dev.forge.idempotent.store.StoreUnavailableException;
import dev.forge.idempotent.store.StoredRecord;
import java.lang.reflect.Type;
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

    private final Calls calls;
    private final Defaults defaults;
    private final GlobalSwitch globalSwitch;

    public EngineTemplate(Calls calls, Defaults defaults, GlobalSwitch globalSwitch) {
        this.calls = calls;
        this.defaults = defaults;
        this.globalSwitch = globalSwitch;
    }

    @Override
    public <T extends @Nullable Object> T execute(
            IdempotentOptions options,
            Object key,
            @Nullable Object fingerprint,
            ParameterizedTypeReference<T> resultType,
            Supplier<T> callback) {
        if (!globalSwitch.isOn()) {
            return callback.get();
        }
        Call call =
                calls.begin(operation(options, resultType.getType()), new Inputs.Given(key, fingerprint), Entry.PLAIN);
        return (T) call.runUnchecked(callback);
    }

    @Override
    public <I, T extends @Nullable Object> List<ItemResult<T>> executeEach(
            IdempotentOptions options,
            List<I> items,
            Function<I, ?> key,
            ParameterizedTypeReference<T> resultType,
            Function<I, T> callback) {
        if (!globalSwitch.isOn()) {
            return items.stream()
                    .map(item -> new ItemResult<T>(callback.apply(item), true, null))
                    .toList();
        }
        Operation operation = operation(options, resultType.getType());
        List<Call> begun = items.stream()
                .map(item -> calls.begin(operation, new Inputs.Given(key.apply(item), item), Entry.PLAIN))
                .toList();
        List<CompletableFuture<Verdict>> verdicts =
                begun.stream().map(Call::claimWithoutWaiting).toList();
        List<ItemResult<T>> results = new ArrayList<>();
        List<CompletableFuture<?>> settlements = new ArrayList<>();
        try {
            for (I item : items) {
                int at = results.size();
                results.add(executeItem(begun.get(at), verdicts.get(at), () -> callback.apply(item), settlements));
            }
            return results;
        } finally {
            verdicts.stream().skip(results.size() + 1L).map(Call::abandon).forEach(settlements::add);
            settlements.forEach(Futures::await);
        }
    }

    private <T extends @Nullable Object> ItemResult<T> executeItem(
            Call call,
            CompletableFuture<Verdict> claimed,
            Supplier<T> callback,
            List<CompletableFuture<?>> settlements) {
        Verdict verdict;
        try {
            verdict = Futures.await(claimed);
            if (verdict.equals(new Verdict.Refused(ErrorCode.IN_PROGRESS))) {
                // It may repeat an earlier item, which has ended since.
                settlements.forEach(Futures::await);
                settlements.clear();
                verdict = Futures.await(call.claimWithoutWaiting());
            }
            if (!(verdict instanceof Claim) && !call.isReentry(verdict)) {
                return new ItemResult<T>((T) call.answer(verdict), false, null);
            }
        } catch (IdempotentException refusal) {
            return new ItemResult<T>(null, false, refusal);
        }
        T value = verdict instanceof Claim claim
                ? (T) Body.unchecked(() -> call.start(claim).run(Body.watched(callback), settlements::add))
                : callback.get();
        return new ItemResult<T>(value, true, null);
    }

    @Override
    public Optional<KeyState> find(IdempotentOptions options, Object key) {
        return ask(calls.engine().find(digest(options, key))).map(StoredRecord::state);
    }

    @Override
    public boolean forget(IdempotentOptions options, Object key) {
        return ask(calls.engine().forget(digest(options, key)));
    }

    private static <T> T ask(CompletableFuture<T> question) {
        try {
            return Futures.await(question);
        } catch (StoreUnavailableException e) {
            throw ErrorCode.STORE_UNAVAILABLE.exception("The store is unavailable: " + e.getMessage());
        }
    }

    private Digest digest(IdempotentOptions options, Object key) {
        return calls.keys()
                .of(operation(options, Void.class).rule(), new Inputs.Given(key, null), Entry.PLAIN)
                .digest();
    }

    private Operation operation(IdempotentOptions options, Type resultType) {
        String name = options.name();
        return new Operation(
                name,
                calls.keys().rule(name, name, KeySource.AUTO, options.scope(), false),
                options.mode(),
                defaults.with(options.expire(), options.lease(), options.waitFor(), options.onUnavailable()),
                resultType,
                null,
                options.keepOn(),
                "",
                false);
    }
}
