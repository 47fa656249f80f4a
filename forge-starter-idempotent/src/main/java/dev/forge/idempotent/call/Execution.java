package dev.forge.idempotent.call;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.caller.Parent;
import dev.forge.idempotent.engine.Claim;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.SetUpFault;
import dev.forge.idempotent.spi.Stage;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One call from its decision to run until its key is settled. */
public final class Execution extends Completion {

    public final GuardedCall call;
    private final Claim claim;
    private final List<Claim> claims;
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile TransactionTracker transaction = new TransactionTracker();
    private volatile @Nullable Parent asParent;
    private volatile boolean sharesBody;

    /** Set when the ledger had the call. */
    volatile @Nullable LedgerRow foundRow;

    Execution(GuardedCall call, Claim claim) {
        this.call = call;
        this.claim = claim;
        Claim second = call.others == null ? null : call.others.verbatimClaim();
        this.claims = second == null ? List.of(claim) : List.of(claim, second);
    }

    /** The current call, if this thread has yet to enter its method. */
    public static @Nullable Execution entering() {
        return current() instanceof Execution running && !running.transaction.isInside() ? running : null;
    }

    /** What to run if a call that begins on this thread now is given a replay. */
    static @Nullable Runnable replayTracker() {
        return tracker();
    }

    @Override
    public Call call() {
        return call;
    }

    /** What has been seen of the method itself, from inside its transaction. */
    public TransactionTracker transaction() {
        return transaction;
    }

    @Override
    public @Nullable Object invoke(Invocation body) throws Throwable {
        List<Claim> held = call.lock == null ? claims : call.lock.with(claims);
        held.forEach(claim -> claim.hold(Result.NONE));
        try {
            return asCurrent(this, () -> call.entry.around(body));
        } finally {
            held.forEach(Claim::detach);
        }
    }

    static @Nullable Object invokeTogether(List<Execution> items, Invocation body) throws Throwable {
        Execution first = items.get(0);
        first.sharesBody = true;
        first.asParent = new Parent(
                        first.call.operation.rule().operation(),
                        true,
                        items.stream().map(item -> item.call.digest()).toList())
                .formerly(first.call.operation.rule().operationInVersion1());
        for (Execution item : items) {
            item.transaction = first.transaction;
            // A claim that no thread holds is given up after max-execution, and its item would run elsewhere too.
            item.claim.hold(Result.NONE);
        }
        try {
            return first.invoke(body);
        } finally {
            items.forEach(item -> item.claim.detach());
        }
    }

    @Override
    public void goesOn() {
        transaction.goesOn();
    }

    @Override
    public @Nullable Decision ledgerDecision() {
        LedgerRow row = foundRow;
        return row == null ? null : row.decision();
    }

    @Override
    public CompletableFuture<?> returned(@Nullable Object value) {
        LedgerRow row = foundRow;
        if (row != null && row.decision() instanceof Decision.Refuse) {
            return succeed(row.result());
        }
        try {
            return call.entry.returned(this, value);
        } catch (VirtualMachineError exhausted) {
            return succeed(notStored(exhausted));
        }
    }

    @Override
    public @Nullable Object answer(@Nullable Object value) {
        return ledgerDecision() instanceof Decision.Refuse refuse
                ? call.entry.refuse(call.refusal(refuse.error()))
                : value;
    }

    @Override
    public boolean isFailure(@Nullable Object value) {
        return call.calls.results().isFailure(call.operation, value, call.entry.unwrapped(value))
                || call.entry.isFailure(value);
    }

    /** A rejecting call keeps its result for a retry of its parent. */
    @Override
    public boolean wantsResult() {
        return call.mode == Mode.REPLAY || (call.mode == Mode.REJECT && call.lineage.parent != null);
    }

    @Override
    public Result encode(@Nullable Object value) {
        return encode(value, call.entry.storedType(call.operation.resultType()));
    }

    @Override
    public Result encode(@Nullable Object value, Type type) {
        return encodeOr(this::notStored, value, type);
    }

    @Override
    public Result tryToEncode(@Nullable Object value, Type type) {
        return encodeOr(failure -> Result.NONE, value, type);
    }

    private Result encodeOr(Function<Throwable, Result> otherwise, @Nullable Object value, Type type) {
        try {
            return call.calls.results().encode(call.key, call.entry.storable(value), type);
        } catch (Throwable failure) {
            // The method has succeeded. Even a lack of heap must not tell its caller otherwise, who would try again.
            return otherwise.apply(failure);
        }
    }

    @Override
    public Result notStored(Throwable why) {
        call.calls.results().warn(call.operation, "is not stored, so its duplicates get result_unavailable", why);
        return Result.NONE;
    }

    @Override
    public CompletableFuture<?> endWith(@Nullable Object value) {
        return isFailure(value) ? fail() : succeed(wantsResult() ? encode(value) : Result.NONE);
    }

    @Override
    public CompletableFuture<?> threw(Throwable failure) {
        return endAs(call.operation.keepsKeyAfter(failure) ? Stage.Outcome.UNKNOWN : transaction.outcomeAfter(failure));
    }

    /** The work was cancelled, and what is left of it depends on its transaction. */
    CompletableFuture<?> cancelled() {
        return transaction.stage().then(outcome -> endAs(transaction.outcomeAfterCancellation(outcome)));
    }

    private CompletableFuture<?> endAs(Stage.Outcome outcome) {
        return outcome == Stage.Outcome.DONE ? endWith(transaction.value()) : end(outcome, Result.NONE);
    }

    @Override
    public CompletableFuture<?> succeed(Result result) {
        if (!mayRecord()) {
            return end(Stage.Outcome.DONE, result);
        }
        if (transaction.isOpenOnThisThread()) {
            // A repeat within the same transaction would otherwise wait for a commit that cannot come before it ends.
            claim.hold(result);
        }
        return transaction.stage().then(outcome -> end(outcome, result));
    }

    @Override
    public CompletableFuture<?> deferUntil(Stage stage, Supplier<Result> result) {
        return stage.then(outcome -> {
            try {
                return outcome == Stage.Outcome.DONE ? succeed(result.get()) : end(outcome, Result.NONE);
            } catch (VirtualMachineError exhausted) {
                return succeed(notStored(exhausted));
            }
        });
    }

    @Override
    public CompletableFuture<?> fail() {
        return end(Stage.Outcome.FAILED, Result.NONE);
    }

    @Override
    public CompletableFuture<?> keep() {
        return end(Stage.Outcome.UNKNOWN, Result.NONE);
    }

    private CompletableFuture<?> end(Stage.Outcome outcome, Result result) {
        if (!ended.compareAndSet(false, true)) {
            return Futures.NOW;
        }
        long started = System.nanoTime();
        CompletableFuture<?> settled = settle(claim, outcome, result);
        if (claims.size() > 1) {
            settled = CompletableFuture.allOf(settled, settle(claims.get(1), outcome, result));
        }
        CompletableFuture<?> awaited = outcome == Stage.Outcome.DONE && !needsConfirmation()
                ? call.calls.results().throttle(result, settled)
                : settled;
        if (call.others != null && outcome != Stage.Outcome.FAILED && foundRow == null) {
            awaited = call.others.noteLatest(
                    outcome == Stage.Outcome.DONE ? KeyState.DONE : KeyState.UNKNOWN, result, awaited);
        }
        if (call.lock != null) {
            awaited = CompletableFuture.allOf(awaited, call.lock.release());
        }
        call.report(outcome == Stage.Outcome.DONE ? howDone() : Observer.FAILED);
        if (awaited.isDone()) {
            call.timed(System.nanoTime() - started);
            return awaited;
        }
        return awaited.thenRun(() -> call.timed(System.nanoTime() - started));
    }

    /**
     * A success need not wait for the store: the engine sends its record until that is accepted, and answers this
     * instance's duplicates meanwhile. A key that is freed must be free before the caller hears, or its next call would
     * find it taken.
     */
    private boolean needsConfirmation() {
        return call.mode == Mode.EXCLUSIVE
                || !mayRecord()
                || call.operation.policy().failClosed();
    }

    private CompletableFuture<?> settle(Claim one, Stage.Outcome outcome, Result result) {
        return switch (outcome) {
            case DONE -> mayRecord() ? one.complete(result) : one.release();
            case UNKNOWN -> one.keep();
            case FAILED -> one.release();
        };
    }

    private boolean mayRecord() {
        LedgerRow row = foundRow;
        return row == null || row.isOfEqualCall();
    }

    private String howDone() {
        Decision found = ledgerDecision();
        if (found != null) {
            return found instanceof Decision.Refuse refuse ? refuse.error().code() : Observer.REPLAYED;
        }
        if (call.key.kind() == KeyKind.NONE) {
            return Observer.UNGUARDED;
        }
        return claim.isDegraded() ? Observer.DEGRADED : Observer.EXECUTED;
    }

    /** Whether the key stands for this one operation, and not for any that looks the same. */
    boolean namesOneOperation() {
        return call.mode != Mode.EXCLUSIVE && call.key.kind() != KeyKind.DERIVED && !sharesBody;
    }

    @Override
    public String keyFor(String step) {
        if (!namesOneOperation()) {
            throw new SetUpFault(
                    "childKey(\"" + step + "\") cannot be used in " + call.label()
                            + ": a derived key, an EXCLUSIVE one or a batch does not name one operation. Give the method a business"
                            + " key, a client's key or a token.",
                    null);
        }
        return call.calls.keys().digest("child", call.digest(), step).toString();
    }

    /** An exclusive key is a lock and not an operation, so the calls inside it belong to its own parent. */
    synchronized @Nullable Parent asParent() {
        if (asParent == null && call.mode == Mode.EXCLUSIVE) {
            asParent = call.lineage.parent;
        } else if (asParent == null) {
            Parent own = call.others != null && call.setsResource()
                    ? call.lineage.asChange(
                            call.others.latestOwner(), call.calls.defaults().derivedExpire())
                    : call.lineage.asParent(namesOneOperation());
            asParent = own.formerly(call.former == null ? null : call.former.known());
        }
        return asParent;
    }
}
