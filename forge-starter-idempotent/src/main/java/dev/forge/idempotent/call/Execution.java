package dev.forge.idempotent.call;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.call.transaction.TransactionTracker;
import dev.forge.idempotent.engine.KeyGroup;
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
import dev.forge.idempotent.support.OperatorLocal;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The method of a {@link GuardedCall} that has won its keys, from its start until those keys are settled. */
public final class Execution extends Completion {

    /**
     * The call whose operator is running, for {@code childKey}. It is not the thread's current call, which would also be
     * the parent of the guarded calls that a signal leads to.
     */
    static final OperatorLocal<Completion> IN_OPERATORS =
            new OperatorLocal<>(Completion.class.getName(), Completion::innermost);

    public final GuardedCall call;

    private final KeyGroup keys;
    private final InnerRun inner;
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile TransactionTracker transaction = new TransactionTracker();

    /** Set when the ledger had the call. */
    volatile @Nullable LedgerRow foundRow;

    /** Set when the ledger has left the call's row without an outcome, because the value only looks like a failure. */
    volatile boolean rowInDoubt;

    Execution(GuardedCall call, KeyGroup keys) {
        this.call = call;
        this.keys = keys;
        this.inner = new InnerRun(call);
    }

    /** The current call, if this thread has yet to enter its method. */
    public static @Nullable Execution entering() {
        return current() instanceof Execution running && !running.transaction.isInside() ? running : null;
    }

    /** What to run if a call that begins on this thread now is given a replay. */
    static @Nullable Runnable replayTracker() {
        return tracker();
    }

    /** Makes {@code childKey} work in the Reactor operators of guarded methods. */
    public static void followIntoOperators() {
        IN_OPERATORS.switchOn();
        FOLLOWED.set(IN_OPERATORS::current);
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
        keys.hold(Result.NONE);
        inner.setOnThread(true);
        try {
            return asCurrent(this, () -> call.entry.around(body));
        } finally {
            keys.detach();
            inner.setOnThread(false);
        }
    }

    static @Nullable Object invokeTogether(List<Execution> items, Invocation body) throws Throwable {
        Execution first = items.get(0);
        List<GuardedCall> batch = items.stream().map(item -> item.call).toList();
        for (Execution item : items) {
            item.transaction = first.transaction;
            item.inner.joinBatch(batch);
            // A claim that no thread holds is given up after max-execution, and its item would run elsewhere too.
            item.keys.hold(Result.NONE);
        }
        try {
            return first.invoke(body);
        } finally {
            items.forEach(item -> item.keys.detach());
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
        return Verdict.of(call, value) != Verdict.SUCCESS;
    }

    /** A step keeps its result for a retry of its run, in any mode. */
    @Override
    public boolean wantsResult() {
        return !isStopped() && (call.mode == Mode.REPLAY || (call.mode == Mode.REJECT && call.within != null));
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
            return call.calls.results().encode(call, call.entry.storable(value), type);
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
        return FailureEnding.afterException(this, failure);
    }

    /** The work was cancelled, and what is left of it depends on its transaction. */
    CompletableFuture<?> cancelled() {
        return transaction.stage().then(outcome -> endAs(transaction.outcomeAfterCancellation(outcome)));
    }

    CompletableFuture<?> endAs(Stage.Outcome outcome) {
        return outcome == Stage.Outcome.DONE ? endWith(transaction.value()) : end(outcome, Result.NONE);
    }

    @Override
    public CompletableFuture<?> succeed(Result result) {
        if (!mayRecord()) {
            return end(Stage.Outcome.DONE, result);
        }
        if (transaction.isOpenOnThisThread()) {
            // A repeat within the same transaction would otherwise wait for a commit that cannot come before it ends.
            keys.hold(result);
        }
        if (call.uncommitted != null) {
            call.uncommitted.add(call.digest(), call.recordOf(result), transaction.stage());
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
        return FailureEnding.afterReturn(this);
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
        boolean done = outcome == Stage.Outcome.DONE;
        if (!done) {
            call.lineage.giveBackPlace();
        }
        CompletableFuture<?> marked = inner.end(done, !isStopped());
        CompletableFuture<?> awaited = marked != null && done
                ? inner.mustEndFirst().thenCompose(first -> settleWith(marked, first, outcome, result))
                : settleWith(marked, false, outcome, result);
        report(done);
        if (awaited.isDone()) {
            call.claim.timed(System.nanoTime() - started);
            return awaited;
        }
        return awaited.thenRun(() -> call.claim.timed(System.nanoTime() - started));
    }

    /** Settles the keys after the run's marker or beside it, and returns what the caller must wait for. */
    private CompletableFuture<?> settleWith(
            @Nullable CompletableFuture<?> marked, boolean markerFirst, Stage.Outcome outcome, Result result) {
        if (marked != null && markerFirst) {
            return marked.thenCompose(gone -> settle(outcome, result));
        }
        CompletableFuture<?> settled = settle(outcome, result);
        if (outcome == Stage.Outcome.DONE && !needsConfirmation()) {
            return call.calls.results().throttle(result, settled);
        }
        return marked == null ? settled : CompletableFuture.allOf(marked, settled);
    }

    /**
     * A success need not wait for the store: the engine sends its record until that is accepted, and answers this
     * instance's duplicates meanwhile. A key that is freed must be free before the caller hears, or its next call would
     * find it taken.
     */
    private boolean needsConfirmation() {
        return call.mode == Mode.EXCLUSIVE
                || call.entry.runsAlone()
                || !mayRecord()
                || (call.operation.policy().failClosed() && !call.isDryRun());
    }

    private CompletableFuture<?> settle(Stage.Outcome outcome, Result result) {
        return switch (outcome) {
            case DONE -> mayRecord() ? keys.complete(result) : keys.release();
            case UNKNOWN -> isStopped() ? keys.release() : keys.keep();
            case FAILED -> keys.release();
        };
    }

    private boolean mayRecord() {
        LedgerRow row = foundRow;
        return row == null ? !isStopped() : row.isOfEqualCall();
    }

    /** Whether it runs only because this is a dry run. */
    private boolean isStopped() {
        return call.dry != null && call.dry.isStopped();
    }

    boolean isDegraded() {
        return keys.isDegraded();
    }

    private void report(boolean done) {
        Decision found = ledgerDecision();
        if (!done) {
            call.report.ran(Observer.FAILED);
        } else if (found != null) {
            call.report.stopped(found instanceof Decision.Refuse refuse ? refuse.error() : null);
        } else if (call.key.kind() == KeyKind.NONE) {
            call.report.ran(Observer.UNGUARDED);
        } else {
            call.report.ran(isDegraded() ? Observer.DEGRADED : Observer.EXECUTED);
        }
    }

    /** Whether the key stands for this one operation, and not for any that looks the same. */
    boolean namesOneOperation() {
        return call.mode != Mode.EXCLUSIVE && call.key.kind() != KeyKind.DERIVED && !inner.isInBatch();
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

    @Override
    public void undoSteps() {
        run().undo();
    }

    /** Advice inside the guard is about to run the method again. */
    public void restart() {
        inner.restart();
    }

    /** The run that the guarded calls inside this one are steps of. */
    Run run() {
        return inner.get();
    }
}
