package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.call.transaction.TransactionTracker;
import dev.forge.idempotent.call.transaction.UncommittedCalls;
import dev.forge.idempotent.engine.ClaimRequest;
import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.engine.GroupAttempt;
import dev.forge.idempotent.engine.KeyGroup;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Asks the engine for one call's keys. A token is checked in the same round trip, and a step gets its key from its run. */
final class CallClaim {

    private final GuardedCall call;
    private final long started;
    private volatile long nanos;

    CallClaim(GuardedCall call, long started) {
        this.call = call;
        this.started = started;
    }

    /** The future may end on an I/O thread. */
    CompletableFuture<ClaimResult> ask(boolean mayWait) {
        Policy own = call.entry.policy(call.policy());
        Policy policy = call.isDryRun()
                ? own.lenient()
                : mayWait && !call.entry.runsAlone() ? own : own.withWaitFor(Duration.ZERO);
        CallKey.PresentedToken token = call.key.token();
        CompletableFuture<ClaimResult> claimed = token == null
                ? askInRun(policy)
                : call.calls.tokens().spend(token.alsoOf(call.former().tokenHolders()), policy, this::askInRun);
        return claimed.handle((result, failure) -> {
            nanos = System.nanoTime() - started;
            return failure == null ? result : refusalIn(Futures.cause(failure));
        });
    }

    /** The right to run without a key. */
    KeyGroup waived(Policy policy) {
        return KeyGroup.waived(call.calls.engine(), request(call.digest(), policy));
    }

    /** Gives back whatever a claim brings, for a call that will not run after all. */
    CompletableFuture<?> abandon(CompletableFuture<ClaimResult> claimed) {
        call.lineage.giveBackPlace();
        return KeyGroup.giveBack(claimed);
    }

    /** Tells the observers how long the key, the claim and the settlement took together. */
    void timed(long settleNanos) {
        call.calls.observer().timed(call.operation.name(), nanos + settleNanos);
    }

    private CompletableFuture<ClaimResult> askInRun(Policy policy) {
        call.report.expire = policy.expire();
        Run within = call.within;
        if (call.uncommitted == null
                && within != null
                && call.lineage.hasRunsKey()
                && TransactionTracker.isAnyOpenOnThisThread()) {
            call.uncommitted = within.uncommitted();
        }
        return call.lineage.claim(policy.failClosed(), inRun -> {
            call.key = inRun;
            return askFor(inRun, policy);
        });
    }

    /**
     * A request under a derived key may have more keys, for its very bytes. A double click on a form whose object has
     * {@code createTime = new Date()} differs in its values, and is known by those bytes.
     */
    private CompletableFuture<ClaimResult> askFor(CallKey key, Policy policy) {
        if (key.kind() == KeyKind.NONE || (call.dry != null && call.dry.claimsNothing())) {
            return CompletableFuture.completedFuture(waived(policy));
        }
        UncommittedCalls uncommitted = call.uncommitted;
        StoredRecord earlier = uncommitted == null ? null : uncommitted.find(key.digest());
        if (earlier != null) {
            return CompletableFuture.completedFuture(new ClaimResult.Found(earlier, true));
        }
        List<ClaimRequest> requests = new ArrayList<>(2);
        key.digests().forEach(digest -> requests.add(request(digest, policy)));
        GroupAttempt asking =
                new GroupAttempt(call.calls.engine(), requests, call.entry.runsAlone() ? lock(policy) : null);
        call.report.attempt = asking;
        return asking.start(call.former().inStore());
    }

    private ClaimRequest request(Digest digest, Policy policy) {
        return new ClaimRequest(
                call.operation.name(),
                digest,
                call.key.fingerprint(),
                call.lineage.parent(),
                call.mode,
                policy,
                call.operation.ledger() ? ClaimRequest.Purpose.CALL_IN_LEDGER : ClaimRequest.Purpose.CALL);
    }

    private ClaimRequest lock(Policy policy) {
        Digest lock = call.calls.keys().digest("lock", call.operation.rule().operation(), call.entry.group());
        return new ClaimRequest(call.operation.name(), lock, Fingerprint.NONE, null, Mode.EXCLUSIVE, policy);
    }

    /** A record that cannot be read is refused in the store's own words, which name a remedy. */
    private ClaimResult refusalIn(Throwable failure) {
        if (call.isDryRun()) {
            return new ClaimResult.Refused(
                    failure instanceof IdempotentException refusal ? refusal.error() : ErrorCode.STORE_UNAVAILABLE);
        }
        call.lineage.giveBackPlace();
        if (failure instanceof IdempotentException refusal) {
            call.report.stopped(call.report.referenced(refusal).error());
        }
        throw new CompletionException(failure);
    }
}
