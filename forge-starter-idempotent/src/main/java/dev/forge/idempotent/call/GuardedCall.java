package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.caller.Parent;
import dev.forge.idempotent.engine.Claim;
import dev.forge.idempotent.engine.ClaimRequest;
import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One call from its key to its decision. {@link #run} tells the whole story, and {@link Execution} its end. */
public final class GuardedCall implements Call {

    private static final Duration ASK_AGAIN = Duration.ofMillis(100);

    final CallFactory calls;
    public final Operation operation;
    final EntryPoint entry;
    final CallKey key;
    final Lineage lineage;

    /** Never {@code AUTO}. */
    final Mode mode;

    public final @Nullable FormerKey former;
    final @Nullable OtherKeys others;
    final @Nullable OperationLock lock;

    private final CallKey plainKey;
    private final @Nullable Runnable onReplay;
    private final Observer observer;
    private final Locale locale;
    private final long started;
    private volatile long claimNanos;

    GuardedCall(
            CallFactory calls,
            Operation operation,
            CallKey key,
            @Nullable FormerKey former,
            EntryPoint entry,
            @Nullable Parent parent,
            Locale locale,
            @Nullable Runnable onReplay,
            long started) {
        this.former = former;
        this.onReplay = onReplay;
        this.calls = calls;
        this.observer = calls.observer().forCall();
        this.operation = operation;
        this.plainKey = key;
        this.entry = entry;
        this.locale = locale;
        this.started = started;
        Mode auto = entry.replays() || key.kind() == KeyKind.CLIENT ? Mode.REPLAY : Mode.REJECT;
        Mode wanted = operation.mode() == Mode.AUTO ? auto : operation.mode();
        this.mode = wanted == Mode.REPLAY && !key.replayable() ? Mode.REJECT : wanted;
        // A listener's call stands for its message, and so is not that message's child. A lock stands for nothing.
        boolean isMessage = entry.delivery() != null && mode != Mode.EXCLUSIVE;
        this.lineage = new Lineage(calls.keys(), isMessage ? null : parent, key, mode);
        this.key = lineage.key;
        this.others = OtherKeys.of(this);
        this.lock = entry.runsAlone() ? new OperationLock(this) : null;
    }

    /** Runs the whole call on this thread. */
    public @Nullable Object run(Invocation body) throws Throwable {
        return carryOut(await(calls.engine().await(claim(true))), body, calls.engine()::await);
    }

    /** {@code await} is given what the caller must wait for before it goes on. */
    public @Nullable Object carryOut(Decision decision, Invocation body, Consumer<CompletableFuture<?>> await)
            throws Throwable {
        if (!(decision instanceof Decision.Run run)) {
            return withoutKey(decision, body, value -> value);
        }
        Completion completion = run.completion();
        Object value;
        try {
            value = completion.invoke(body);
        } catch (Throwable failure) {
            await.accept(completion.threw(failure));
            throw failure;
        }
        await.accept(completion.returned(value));
        return completion.answer(value);
    }

    /** What a call returns that has not won its key. {@code wrap} makes the method's future or publisher of a value. */
    @Nullable
    Object withoutKey(Decision decision, Invocation body, UnaryOperator<@Nullable Object> wrap) throws Throwable {
        return decision instanceof Decision.Reenter ? body.run() : wrap.apply(answer(decision));
    }

    /** Asks for the key. The future may end on an I/O thread. */
    CompletableFuture<ClaimResult> claim(boolean mayWait) {
        Policy own = entry.policy(policy());
        Policy policy = mayWait && lock == null ? own : own.withWaitFor(Duration.ZERO);
        CompletableFuture<ClaimResult> claimed =
                key.token() == null ? claim(policy) : calls.tokens().spend(this, key.token(), policy);
        return claimed.handle((result, failure) -> {
            claimNanos = System.nanoTime() - started;
            return failure == null ? result : refusalIn(Futures.cause(failure));
        });
    }

    CompletableFuture<ClaimResult> claim(Policy policy) {
        ClaimRequest request = request(key.digest(), mode, policy);
        if (key.kind() == KeyKind.NONE) {
            return CompletableFuture.completedFuture(calls.engine().waive(request));
        }
        CompletableFuture<ClaimResult> claimed = others == null ? calls.engine().claim(request) : others.claim(request);
        return lock == null ? claimed : lock.after(claimed, policy);
    }

    ClaimRequest request(Digest digest, Mode as, Policy policy) {
        return new ClaimRequest(operation.name(), digest, key.fingerprint(), lineage.parentDigest(), as, policy);
    }

    private Policy policy() {
        Policy declared = operation.policy();
        Duration expire = operation.ownExpire()
                ? declared.expire()
                : calls.defaults().expire(key.kind(), entry.delivery() != null, lineage.owned);
        Duration limit = lineage.life();
        if (limit != null && limit.compareTo(expire) < 0) {
            expire = limit;
        }
        return expire.equals(declared.expire()) ? declared : declared.withExpire(expire);
    }

    /** Whether it is a duplicate only until another request has changed its resource. */
    boolean setsResource() {
        return key.kind() == KeyKind.DERIVED
                && key.resource() != null
                && mode != Mode.EXCLUSIVE
                && !operation.ownExpire()
                && entry.setsResource();
    }

    /** A record that cannot be read is refused in the store's own words, which name a remedy. */
    private ClaimResult refusalIn(Throwable failure) {
        if (failure instanceof IdempotentException refusal) {
            report(refusal.code());
        }
        throw new CompletionException(failure);
    }

    /** Blocks for as long as a claim's first result asks and the entry point allows. */
    Decision await(ClaimResult first) {
        BooleanSupplier patience = entry.patience();
        Decision decision = decide(waitOut(first, patience));
        while (patience != null && decision.isBusy() && Futures.awaitWhile(Futures.after(ASK_AGAIN), patience)) {
            decision = decide(waitOut(calls.engine().await(claim(true)), patience));
        }
        return decision;
    }

    /** Without the permits, a storm of duplicates of one slow call would take all of a server's threads. */
    private ClaimResult waitOut(ClaimResult result, @Nullable BooleanSupplier patience) {
        if (result instanceof ClaimResult.Waiting waiting) {
            if (patience != null) {
                Futures.awaitWhile(waiting.later(), patience);
            } else if (calls.waiters().tryAcquire()) {
                try {
                    Futures.awaitWhile(waiting.later(), () -> true);
                } finally {
                    calls.waiters().release();
                }
            }
        }
        return result;
    }

    /** Decides by a claim's result as it stands, which ends any wait. */
    Decision decide(ClaimResult result) {
        if (result instanceof Claim claim) {
            // If the ledger has the call, its judgement must know whether the key was used before this claim.
            lineage.isFirstUse();
            Execution running = new Execution(this, claim);
            entry.started(running);
            return new Decision.Run(running);
        }
        if (result instanceof ClaimResult.Found found) {
            return judge(found.record(), found.heldHere());
        }
        return result instanceof ClaimResult.Waiting waiting
                ? decide(waiting.stop())
                : new Decision.Refuse(((ClaimResult.Refused) result).error());
    }

    /** Gives back whatever a claim brings, for a call that will not run after all. */
    CompletableFuture<?> abandon(CompletableFuture<ClaimResult> claimed) {
        return release(claimed).thenCompose(released -> {
            Claim second = others == null ? null : others.verbatimClaim();
            return CompletableFuture.allOf(
                    second == null ? Futures.NOW : second.release(), lock == null ? Futures.NOW : lock.release());
        });
    }

    static CompletableFuture<?> release(CompletableFuture<ClaimResult> claimed) {
        return claimed.handle((result, failure) -> result).thenCompose(result -> {
            if (result instanceof ClaimResult.Waiting waiting) {
                waiting.later().cancel(false);
                return release(waiting.later()).thenApply(done -> true);
            }
            return (result instanceof Claim claim ? claim.release() : Futures.NOW).thenApply(done -> true);
        });
    }

    @Override
    public Decision judge(StoredRecord record, boolean heldHere) {
        StoredRecord current = former == null ? record : former.translate(record, key.fingerprint());
        return Judge.judge(current, key, mode, heldHere, lineage.isOfParent(record) && lineage.isFirstUse());
    }

    @Override
    public @Nullable Object answer(Decision decision) {
        timed(0);
        if (decision instanceof Decision.Refuse refuse) {
            report(refuse.error().code());
            return entry.refuse(refusal(refuse.error()));
        }
        String outcome = Observer.REPLAYED;
        try {
            return entry.replay(this, ((Decision.Replay) decision).result());
        } catch (IdempotentException unavailable) {
            outcome = unavailable.code();
            return entry.refuse(unavailable);
        } finally {
            report(outcome);
        }
    }

    /** The same call from its start, for a new subscription, which may be within another guarded call. */
    GuardedCall again(@Nullable Completion outer) {
        Parent now = outer instanceof Execution running ? running.asParent() : lineage.parent;
        return new GuardedCall(calls, operation, plainKey, former, entry, now, locale, onReplay, System.nanoTime());
    }

    @Override
    public Digest digest() {
        return key.digest();
    }

    @Override
    public String label() {
        return operation.rule().label();
    }

    @Override
    public StoredRecord recordOf(Result result) {
        return new StoredRecord(
                KeyState.DONE, StoredRecord.owner(0), key.fingerprint(), lineage.parentDigest(), result);
    }

    @Override
    public @Nullable Object decode(Result result) {
        return entry.restored(decode(result, entry.storedType(operation.resultType())));
    }

    @Override
    public @Nullable Object decode(Result result, Type type) {
        return calls.results().decode(this, result, type);
    }

    @Override
    public IdempotentException unreadable(Throwable why) {
        calls.results()
                .warn(
                        operation,
                        "was stored in a form that no longer fits, so its duplicates get result_unavailable",
                        why);
        return refusal(ErrorCode.RESULT_UNAVAILABLE);
    }

    @Override
    public IdempotentException refusal(ErrorCode error) {
        // Its sender has not said that it is a repeat, and may be placing a second order, or redoing a change that
        // somebody else has undone. A PUT's own key lasts a second, which is no time to tell.
        boolean guessed = error == ErrorCode.DUPLICATE
                && key.kind() == KeyKind.DERIVED
                && entry.route() != null
                && (!setsResource() || (others != null && others.foundUnder.equals(key.resource())));
        return guessed && operation.message().isEmpty()
                ? calls.messages().equalRequest(policy().expire(), locale)
                : calls.messages().of(error, operation.message(), locale);
    }

    void report(String outcome) {
        if (onReplay != null && outcome.equals(Observer.REPLAYED)) {
            onReplay.run();
        }
        observer.called(operation.name(), others == null ? key.digest() : others.foundUnder, outcome);
    }

    void timed(long settleNanos) {
        calls.observer().timed(operation.name(), claimNanos + settleNanos);
    }
}
