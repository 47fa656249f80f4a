package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.engine.Lookup;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A call's side of its row in the ledger. */
public final class LedgerRow implements Ledger.Row {

    private final Execution running;
    private final GuardedCall call;
    private @Nullable StoredRecord first;
    private @Nullable Decision decision;

    private LedgerRow(Execution running) {
        this.running = running;
        this.call = running.call;
        if (!running.namesOneOperation() || call.key.kind() == KeyKind.NONE) {
            throw call.report.referenced(ErrorCode.KEY_MISSING.exception(
                    "This call needs a key. Send an Idempotency-Key, or give the message an id."));
        }
    }

    /** Runs a method behind the ledger. */
    interface Use {
        @Nullable
        Object around(Invocation method) throws Throwable;
    }

    /** Runs inside the method's transaction, in the method's place. */
    public static @Nullable Object around(Ledger ledger, Execution running, Invocation method) throws Throwable {
        Use use = body -> ledger.around(running.call, new LedgerRow(running), body);
        DryRun dry = running.call.dry;
        return dry == null ? use.around(method) : dry.inLedger(running, method, use);
    }

    @Override
    public void exists() {
        running.transaction().inLedger();
    }

    /** A refusal is kept for later, since an exception from here would doom a transaction that the caller shares. */
    @Override
    public @Nullable Object found(StoredRecord record) {
        first = record;
        decision = call.judge(record, false);
        if (call.dry != null) {
            call.dry.wouldBe(decision);
            return null;
        }
        Object value = null;
        if (decision instanceof Decision.Replay replay) {
            try {
                if (!call.entry.answersByValueAlone()) {
                    throw call.refusal(ErrorCode.RESULT_UNAVAILABLE);
                }
                value = call.decode(replay.result());
            } catch (IdempotentException unavailable) {
                decision = new Decision.Refuse(unavailable.error());
            }
        }
        running.foundRow = this;
        return value;
    }

    @Nullable
    Decision decision() {
        return decision;
    }

    Result result() {
        return Objects.requireNonNull(first).result();
    }

    /** Only then may the row's result be copied to Redis. It is stored there under this call's fingerprint, and so replayed to this caller. */
    boolean isOfEqualCall() {
        return Objects.requireNonNull(first).fingerprint().equals(call.key.fingerprint());
    }

    @Override
    public List<Lookup> formerKeys(Duration retention, BooleanSupplier tableIsNew) {
        return call.former().inLedger(retention, tableIsNew).stream()
                .map(former -> new Lookup(former.key(), record -> {
                    boolean ofCall = former.isOfCall().test(record);
                    if (ofCall) {
                        call.report.formerRow = former.key();
                    }
                    return ofCall;
                }))
                .toList();
    }

    @Override
    public Verdict judge(@Nullable Object value) {
        Verdict verdict = Verdict.of(call, value);
        running.rowInDoubt = verdict == Verdict.GUESSED_FAILURE;
        return verdict;
    }

    @Override
    public boolean wantsResult() {
        return running.wantsResult();
    }

    @Override
    public StoredRecord recordOf(@Nullable Object value) {
        return call.recordOf(wantsResult() && call.entry.answersByValueAlone() ? running.encode(value) : Result.NONE);
    }
}
