package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.Claim;
import dev.forge.idempotent.engine.ClaimRequest;
import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The claim of a call that other keys than its own can show to be a duplicate. All are asked for in one round trip.
 *
 * <ul>
 *   <li>The <b>verbatim</b> key is claimed too. A double click on a form whose object has {@code createTime = new Date()}
 *       differs in its values, and is known by its bytes.
 *   <li>The <b>resource</b> key holds the caller's latest success at this path. A PUT or DELETE keeps its own key for a
 *       second alone, and is a duplicate after that while it is the latest. So disable, enable, disable runs thrice.
 *   <li>The <b>former</b> key is read, since version 1 of the stored format may have the call there.
 * </ul>
 */
@SuppressWarnings("FutureReturnValueIgnored") // The engine sees a release through.
final class OtherKeys {

    private static final Duration DOUBLE_CLICK = Duration.ofSeconds(1);
    private static final Duration POLL = Duration.ofMillis(25);
    private static final CompletableFuture<Optional<StoredRecord>> NOTHING =
            CompletableFuture.completedFuture(Optional.empty());

    private final GuardedCall call;
    private final Engine engine;
    private final @Nullable Digest former;
    private final @Nullable Digest verbatim;
    private final @Nullable Digest resource;

    private volatile @Nullable Claim verbatimClaim;
    private volatile long latestOwner;

    /** The key whose record stopped the call, which is the one to forget. */
    volatile Digest foundUnder;

    private OtherKeys(GuardedCall call, @Nullable Digest former) {
        this.call = call;
        this.engine = call.calls.engine();
        this.former = former;
        this.verbatim = call.key.verbatim();
        this.resource = call.key.resource();
        this.foundUnder = call.digest();
    }

    /** Null for a call that has none, as most have. */
    static @Nullable OtherKeys of(GuardedCall call) {
        Digest read = call.former == null ? null : call.former.toRead();
        Digest former = call.digest().equals(read) ? null : read;
        return former == null && call.key.verbatim() == null && call.key.resource() == null
                ? null
                : new OtherKeys(call, former);
    }

    CompletableFuture<ClaimResult> claim(ClaimRequest request) {
        Policy policy = call.setsResource() ? request.policy().withExpire(DOUBLE_CLICK) : request.policy();
        if (verbatim == null) {
            return ask(policy);
        }
        // The engine can wait for one key alone. A call that held one of its two while it waited would block its rival.
        Policy impatient = policy.withWaitFor(Duration.ZERO);
        return ask(impatient).thenApply(result -> {
            if (call.mode != Mode.REPLAY || policy.waitFor().isZero() || !isRunning(result)) {
                return result;
            }
            CompletableFuture<ClaimResult> later = new CompletableFuture<ClaimResult>()
                    .completeOnTimeout(
                            new ClaimResult.Refused(ErrorCode.IN_PROGRESS),
                            policy.waitFor().toNanos(),
                            TimeUnit.NANOSECONDS);
            // The call was seen running, so an outage is no reason to run it too.
            poll(new Policy(policy.expire(), policy.lease(), Duration.ZERO, true), later);
            return new ClaimResult.Waiting(later);
        });
    }

    private void poll(Policy policy, CompletableFuture<ClaimResult> later) {
        Futures.after(POLL).thenRun(() -> {
            if (!later.isDone()) {
                ask(policy).whenComplete((result, failure) -> {
                    if (failure != null) {
                        later.completeExceptionally(failure);
                    } else if (isRunning(result) || result instanceof ClaimResult.Refused) {
                        poll(policy, later);
                    } else if (!later.complete(result)) {
                        call.abandon(CompletableFuture.completedFuture(result));
                    }
                });
            }
        });
    }

    private CompletableFuture<ClaimResult> ask(Policy policy) {
        // A replaying claim that may not wait is refused without the running record, by which we know to wait.
        Mode mode = verbatim != null && call.mode == Mode.REPLAY ? Mode.REJECT : call.mode;
        CompletableFuture<ClaimResult> ofBytes =
                verbatim == null ? null : engine.claim(call.request(verbatim, mode, policy));
        CompletableFuture<ClaimResult> ofValues = engine.claim(call.request(call.digest(), mode, policy));
        CompletableFuture<ClaimResult> own = ofBytes == null ? ofValues : both(ofBytes, ofValues, policy);
        CompletableFuture<Optional<StoredRecord>> old = read(former);
        CompletableFuture<Optional<StoredRecord>> latest = read(call.setsResource() ? resource : null);
        return CompletableFuture.allOf(own, old, latest).handle((all, failure) -> {
            if (failure != null) {
                call.abandon(own);
                throw new CompletionException(Futures.cause(failure));
            }
            ClaimResult result = own.join();
            latestOwner = latest.join().map(StoredRecord::owner).orElse(0L);
            Optional<StoredRecord> before = old.join()
                    .filter(StoredRecord::isOfVersion1)
                    .filter(record -> !call.lineage.owned || call.lineage.isOfParent(record));
            StoredRecord record = before.or(
                            () -> latest.join().filter(last -> identity().matches(last.fingerprint())))
                    .orElse(null);
            if (record == null || isFinished(result)) {
                return result;
            }
            call.abandon(own);
            foundUnder = Objects.requireNonNull(before.isPresent() ? former : resource);
            return new ClaimResult.Found(record, false);
        });
    }

    /** In an outage the call's own claim decides. */
    private CompletableFuture<Optional<StoredRecord>> read(@Nullable Digest key) {
        return key == null
                ? NOTHING
                : engine.findForCall(key)
                        .exceptionallyCompose(failure -> Futures.cause(failure) instanceof StoreUnavailableException
                                ? NOTHING
                                : CompletableFuture.failedFuture(failure));
    }

    /**
     * Two equal requests can win one key each. If both gave up, neither would run. So the one that has the verbatim key
     * waits for the other key, which its rival is about to give back.
     */
    private CompletableFuture<ClaimResult> both(
            CompletableFuture<ClaimResult> ofBytes, CompletableFuture<ClaimResult> ofValues, Policy policy) {
        CompletableFuture<ClaimResult> values = ofBytes.handle((bytes, failure) -> bytes)
                .thenCompose(bytes -> ofValues.thenCompose(first -> {
                    boolean rival = bytes instanceof Claim
                            && first instanceof ClaimResult.Found found
                            && found.record().isRunning()
                            && Objects.equals(
                                    verbatim, found.record().fingerprint().verbatim());
                    return !rival
                            ? ofValues
                            : engine.claim(call.request(call.digest(), Mode.REPLAY, policy.withWaitFor(DOUBLE_CLICK)))
                                    .thenCompose(again -> again instanceof ClaimResult.Waiting waiting
                                            ? waiting.later()
                                            : CompletableFuture.completedFuture(again));
                }));
        return CompletableFuture.allOf(ofBytes, values).handle((all, failure) -> {
            if (failure == null && ofBytes.join() instanceof Claim second && values.join() instanceof Claim) {
                verbatimClaim = second;
                return values.join();
            }
            GuardedCall.release(ofBytes);
            GuardedCall.release(values);
            if (isFinished(values.join()) || ofBytes.join() instanceof Claim) {
                return values.join();
            }
            foundUnder = Objects.requireNonNull(verbatim);
            return ofBytes.join();
        });
    }

    private static boolean isRunning(ClaimResult result) {
        return result instanceof ClaimResult.Found found && found.record().isRunning();
    }

    private static boolean isFinished(ClaimResult result) {
        return result instanceof ClaimResult.Found found && !found.record().isRunning();
    }

    /** Matches the records of this request, by its values or by its bytes. */
    private Fingerprint identity() {
        return new Fingerprint(null, call.digest(), verbatim);
    }

    /** The same until another request to the resource succeeds, and so in each attempt of one change to it. */
    long latestOwner() {
        return latestOwner;
    }

    @Nullable
    Claim verbatimClaim() {
        return verbatimClaim;
    }

    /**
     * Notes a call that has had its effect, or may have, as the latest at its resource. Its caller waits for that too, or
     * a "disable" that follows this "enable" at once could still find the earlier "disable" there.
     */
    CompletableFuture<?> noteLatest(KeyState state, Result result, CompletableFuture<?> awaited) {
        if (resource == null) {
            return awaited;
        }
        StoredRecord latest = new StoredRecord(
                state,
                // The time orders the records that instances write back after a loss.
                (System.currentTimeMillis() << 20) | ThreadLocalRandom.current().nextInt(1 << 20),
                identity(),
                null,
                call.setsResource() ? result : Result.NONE);
        return engine.overwrite(
                        resource, latestOwner, latest, call.calls.defaults().derivedExpire())
                .handle((written, outage) -> true)
                .thenCompose(written -> awaited);
    }
}
