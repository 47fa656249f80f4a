package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.engine.KeyGroup;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.SetUpFault;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One call's dry run. A call that wins its key goes the usual way, so its record is there when the dry run ends. Any other
 * runs too, holds no key and leaves no record, and the observers hear what would have become of it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // No call waits to be counted.
public final class DryRun {

    private final GuardedCall call;

    /** Why the call has no key. */
    private final @Nullable IdempotentException keyless;

    /** Whether it is made by a call that would not have run, so that it is no news in itself. */
    private final boolean unreached;

    private volatile boolean stopped;

    DryRun(GuardedCall call, @Nullable IdempotentException keyless, @Nullable Run outer) {
        this.call = call;
        this.keyless = keyless;
        this.unreached = outer != null
                && outer.origin() instanceof Run.OfCalls of
                && of.calls().stream().allMatch(each -> each.dry != null && (each.dry.stopped || each.dry.unreached));
    }

    /**
     * The run that a call is a step of. A call that is guarded in earnest looks past dry runs, since as their step it would
     * get another key than it has without them.
     */
    static @Nullable Run runOf(@Nullable DryRun dry, @Nullable Run outer) {
        if (dry != null) {
            return dry.unreached ? null : outer;
        }
        Run run = outer;
        while (run != null
                && run.origin() instanceof Run.OfCalls of
                && of.calls().get(0).isDryRun()) {
            run = of.calls().get(0).outer;
        }
        return run;
    }

    /** Whether there is no key to claim. A derived one would be its run's own, and there is no run. */
    boolean claimsNothing() {
        return unreached && call.key.kind() == KeyKind.DERIVED;
    }

    /** Whether the key is another call's, so that this one must record nothing. */
    boolean isStopped() {
        return stopped;
    }

    void won(KeyGroup keys) {
        if (keyless != null) {
            stopped = true;
            tell(keyless.error(), keyless.getMessage());
        } else if (keys.isDegraded() && call.policy().failClosed()) {
            tell(ErrorCode.STORE_UNAVAILABLE, null);
        }
    }

    /** Takes a replay or a refusal. */
    void wouldBe(Decision decision) {
        stopped = true;
        tell(decision instanceof Decision.Refuse refuse ? refuse.error() : null, null);
    }

    /** Runs the method whatever the ledger says. It is not asked where that could mean a wait for another call's row. */
    @Nullable
    Object inLedger(Execution running, Invocation method, LedgerRow.Use ledger) throws Throwable {
        if (stopped || running.isDegraded()) {
            return method.run();
        }
        AtomicBoolean began = new AtomicBoolean();
        try {
            Object value = ledger.around(() -> {
                began.set(true);
                return method.run();
            });
            if (began.get()) {
                return value;
            }
        } catch (IdempotentException refusal) {
            if (began.get()) {
                throw refusal;
            }
            wouldBe(new Decision.Refuse(refusal.error()));
        } catch (SetUpFault fault) {
            // A fault with a cause is the database's, which has ended the transaction.
            if (began.get() || fault.getCause() != null) {
                throw fault;
            }
            tell(ErrorCode.STORE_UNAVAILABLE, fault.getMessage());
        }
        return method.run();
    }

    /** A record does not say when its call ended, but the store knows how much of its time is left. */
    private void tell(@Nullable ErrorCode error, @Nullable String cause) {
        if (unreached) {
            return;
        }
        CallReport report = call.report;
        Observer.Stop stop = report.stop(error, cause);
        StoredRecord met = report.met;
        Digest key = stop.key();
        if (error == ErrorCode.IN_PROGRESS || (met != null && met.isRunning())) {
            report.observer.wouldStop(stop, Duration.ZERO);
        } else if (met == null || key == null) {
            report.observer.wouldStop(stop, null);
        } else {
            Duration expire = report.expire();
            Futures.NOW
                    .thenCompose(now -> call.calls.engine().timeToLive(key))
                    .whenComplete((left, failure) -> report.observer.wouldStop(
                            stop,
                            left == null
                                    ? null
                                    : left.map(expire::minus)
                                            .filter(age -> !age.isNegative())
                                            .orElse(null)));
        }
    }
}
