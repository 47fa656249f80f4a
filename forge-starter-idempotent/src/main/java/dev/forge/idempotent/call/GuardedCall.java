package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.call.transaction.UncommittedCalls;
import dev.forge.idempotent.caller.Caller;
import dev.forge.idempotent.caller.JobDetector;
import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.engine.KeyGroup;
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
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A call that has its key. It decides by what its {@link CallClaim} brings, and either answers a duplicate or starts an
 * {@link Execution}. {@link #run} tells the whole story.
 */
public final class GuardedCall implements Call {

    final CallFactory calls;
    public final Operation operation;
    final EntryPoint entry;

    /** Never {@code AUTO}. */
    final Mode mode;

    /** The guarded call or message that made this one. */
    final @Nullable Run within;

    /** The same as this call's thread had it, whether or not the call is a step of it. */
    final @Nullable Run outer;

    /** Null if the call is guarded in earnest. */
    final @Nullable DryRun dry;

    final CallReport report;
    final Lineage lineage;
    final CallClaim claim;

    /** A step's derived key is replaced by its run's own when it is claimed. */
    volatile CallKey key;

    /** Null unless the call is made in a reactive transaction, or is a step in a blocking one. */
    volatile @Nullable UncommittedCalls uncommitted;

    private final CallKey plainKey;
    private final FormerKeys plainFormer;
    private final CallFactory.Beginning beginning;

    GuardedCall(
            CallFactory calls,
            Operation operation,
            CallKey key,
            FormerKeys former,
            EntryPoint entry,
            @Nullable Run outer,
            CallFactory.Beginning beginning,
            long started) {
        this.calls = calls;
        this.operation = operation;
        this.key = this.plainKey = key;
        this.plainFormer = former;
        this.entry = entry;
        this.outer = outer;
        this.beginning = beginning;
        this.claim = new CallClaim(this, started);
        this.report = new CallReport(this, beginning);
        this.dry = beginning.dryRun() ? new DryRun(this, beginning.keyless(), outer) : null;
        boolean lock = operation.mode() == Mode.EXCLUSIVE;
        // A guarded listener's call is the message itself, and so no step of it.
        this.within = entry.delivery() != null && !lock ? null : DryRun.runOf(dry, outer);
        this.lineage = new Lineage(within, key, former, lock);
        Mode auto = entry.replays() || key.kind() == KeyKind.CLIENT ? Mode.REPLAY : Mode.REJECT;
        Mode wanted = operation.mode() == Mode.AUTO ? auto : operation.mode();
        if (lineage.hasRunsKey() || entry.answersDoubleClicks()) {
            this.mode = Mode.REPLAY;
        } else {
            this.mode = wanted == Mode.REPLAY && !key.replayable() ? Mode.REJECT : wanted;
        }
    }

    /** Runs the whole call on this thread. */
    public @Nullable Object run(Invocation body) throws Throwable {
        return carryOut(
                BlockingWait.forDecision(this, calls.engine().await(claim.ask(true))), body, calls.engine()::await);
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
            throw forCaller(failure);
        }
        await.accept(completion.returned(value));
        return completion.answer(value);
    }

    /** What a call returns that has not won its key. {@code wrap} makes the method's future or publisher of a value. */
    @Nullable
    Object withoutKey(Decision decision, Invocation body, UnaryOperator<@Nullable Object> wrap) throws Throwable {
        return decision instanceof Decision.Reenter ? body.run() : wrap.apply(answer(decision));
    }

    Policy policy() {
        Policy declared = operation.policy();
        Duration expire = lineage.remembered(
                operation.ownExpire()
                        ? declared.expire()
                        : calls.defaults().expire(key.kind(), entry.delivery() != null));
        return expire.equals(declared.expire()) ? declared : declared.withExpire(expire);
    }

    /** How long the steps inside this call are remembered for its retry. */
    Duration stepMemory() {
        return Collections.max(List.of(policy().expire(), calls.defaults().stepMemory()));
    }

    /** Decides by a claim's result as it stands, which ends any wait. */
    Decision decide(ClaimResult result) {
        if (result instanceof KeyGroup keys) {
            lineage.noteMade(key.digest());
            if (dry != null) {
                dry.won(keys);
            }
            return start(keys);
        }
        if (result instanceof ClaimResult.Waiting waiting) {
            return decide(waiting.stop());
        }
        Decision decision = result instanceof ClaimResult.Found found
                ? judge(found.record(), found.heldHere())
                : new Decision.Refuse(((ClaimResult.Refused) result).error());
        if (dry == null || decision instanceof Decision.Reenter) {
            return decision;
        }
        dry.wouldBe(decision);
        return start(claim.waived(policy()));
    }

    private Decision start(KeyGroup keys) {
        Execution running = new Execution(this, keys);
        entry.started(running);
        return new Decision.Run(running);
    }

    @Override
    public Throwable forCaller(Throwable failure) {
        if (dry == null
                && Futures.cause(failure) instanceof IdempotentException inner
                && (inner.error() == ErrorCode.DUPLICATE || inner.error() == ErrorCode.RESULT_UNAVAILABLE)) {
            // It is the inner call's record that support must find.
            IdempotentException own =
                    calls.messages().stepRefused(beginning.locale()).withReference(inner.reference());
            own.addSuppressed(inner);
            return own;
        }
        return failure;
    }

    @Override
    public Decision judge(StoredRecord record, boolean heldHere) {
        boolean ofThisRun = lineage.isOfRun(record);
        if (ofThisRun) {
            lineage.noteMade(key.digest());
        }
        KeyKind sharedBy = lineage.sharedBy(ofThisRun);
        boolean ofEarlierAttempt = ofThisRun && lineage.isFirstUse();
        StoredRecord met = former().translate(record);
        report.met = met;
        if (lineage.wasForAnotherCaller(record)) {
            return new Decision.Refuse(ErrorCode.CONFLICT);
        }
        if (entry.answersDoubleClicks() && key.kind() == KeyKind.DERIVED) {
            return Judge.ofSecondClick(met, key, sharedBy);
        }
        CallKey asking = lineage.isPrivate() ? key.withCaller(Caller.NOBODY) : key;
        Decision decision = Judge.judge(met, asking, mode, heldHere, ofEarlierAttempt, sharedBy);
        if (decision instanceof Decision.Refuse refuse && refuse.error() == ErrorCode.CONFLICT) {
            Optional.ofNullable(Judge.doubt(record, key, sharedBy))
                    .ifPresent(doubt -> calls.results().warnOfStranger(operation, doubt));
        }
        return decision;
    }

    /** The call will be judged on another thread, which cannot tell whether this one runs a job. */
    void leaveThread() {
        JobDetector detector = key.caller().unknown();
        if (detector != null && (mode == Mode.REPLAY || within != null)) {
            detector.keep();
        }
    }

    @Override
    public @Nullable Object answer(Decision decision) {
        claim.timed(0);
        if (decision instanceof Decision.Refuse refuse) {
            lineage.giveBackPlace();
            report.stopped(refuse.error());
            return entry.refuse(refusal(refuse.error()));
        }
        ErrorCode error = null;
        try {
            return entry.replay(this, ((Decision.Replay) decision).result());
        } catch (IdempotentException unavailable) {
            lineage.giveBackPlace();
            error = unavailable.error();
            return entry.refuse(report.referenced(unavailable));
        } finally {
            report.stopped(error);
        }
    }

    /** The same call from its start, for a new subscription, which may be within another guarded call. */
    GuardedCall again(@Nullable Completion around) {
        Run now = around instanceof Execution running ? running.run() : outer;
        return new GuardedCall(calls, operation, plainKey, plainFormer, entry, now, beginning, System.nanoTime());
    }

    public FormerKeys former() {
        return lineage.former();
    }

    /** Whether a result that was encrypted for this key is this call's. */
    boolean hasKey(Digest digest) {
        return key.digests().contains(digest) || former().includes(digest);
    }

    @Override
    public Digest digest() {
        return key.digest();
    }

    @Override
    public boolean isDryRun() {
        return dry != null;
    }

    @Override
    public String label() {
        return operation.rule().label();
    }

    @Override
    public StoredRecord recordOf(Result result) {
        return new StoredRecord(KeyState.DONE, StoredRecord.owner(0), key.fingerprint(), lineage.parent(), result);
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
        return report.refusal(error);
    }
}
