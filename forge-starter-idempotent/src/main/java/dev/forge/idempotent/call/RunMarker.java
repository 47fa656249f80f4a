package dev.forge.idempotent.call;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.ClaimRequest;
import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.engine.GroupAttempt;
import dev.forge.idempotent.engine.KeyGroup;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells a retry from a new run. Both find their call's key free, but only a retry may be given the results of earlier steps.
 *
 * <p>So a run has a random id, which goes into the keys of its steps. The first step claims a marker that holds the id. A
 * success releases the marker, and anything else leaves it in the store, where the next attempt finds it.
 */
final class RunMarker {

    /** It must outlive the steps of a run that takes hours, and only a run that has not succeeded leaves one. */
    private static final Duration MARGIN = Duration.ofDays(1);

    private final GuardedCall call;
    private final Digest key;
    private final Digest proposed;
    private final CompletableFuture<?> previous;
    private @Nullable GroupAttempt attempt;
    private @Nullable CompletableFuture<ClaimResult> claimed;
    private @Nullable Boolean over;
    private volatile boolean onThread;

    /**
     * @param identity the same in each attempt
     * @param previous ends when the marker that this one replaces has gone
     */
    RunMarker(GuardedCall call, Object identity, CompletableFuture<?> previous) {
        this.call = call;
        this.key = call.calls.keys().digest("run", identity, null);
        this.previous = previous;
        ThreadLocalRandom random = ThreadLocalRandom.current();
        this.proposed = new Digest(key.high() ^ random.nextLong(), key.low() ^ random.nextLong());
    }

    Digest key() {
        return key;
    }

    /** The id that the run has unless it is a retry. */
    Digest proposed() {
        return proposed;
    }

    /** The run's id. It is empty in an outage, if the step that asks fails closed. */
    @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for the marker of a call that has ended.
    synchronized CompletableFuture<Optional<Digest>> id(boolean failClosed) {
        if (claimed == null || answer() instanceof ClaimResult.Refused) {
            GroupAttempt asking = new GroupAttempt(call.calls.engine(), requests(failClosed), null);
            attempt = asking;
            claimed = previous.thenCompose(gone -> asking.start(List.of())).thenApply(result -> {
                if (result instanceof KeyGroup group && onThread) {
                    group.hold(Result.NONE);
                }
                return result;
            });
            if (over != null) {
                settle(claimed, asking, over);
            }
        }
        return claimed.thenApply(result -> result instanceof ClaimResult.Found found
                ? Optional.ofNullable(found.record().fingerprint().caller())
                : Optional.of(proposed).filter(id -> result instanceof KeyGroup));
    }

    /** A request's retry may have the same values or the same bytes, so a call with two keys has two markers. */
    private List<ClaimRequest> requests(boolean failClosed) {
        Digest verbatim = call.key.verbatim();
        Digest byBytes = verbatim == null ? null : call.calls.keys().digest("run", verbatim, null);
        Fingerprint holdsId = new Fingerprint(proposed, key, byBytes);
        Duration life = Collections.min(List.of(call.stepMemory().plus(MARGIN), Policy.MAX));
        Policy policy = new Policy(life, life, Duration.ZERO, failClosed);
        return Stream.concat(Stream.ofNullable(byBytes), Stream.of(key))
                .map(each -> new ClaimRequest(
                        call.operation.name(), each, holdsId, null, Mode.REJECT, policy, ClaimRequest.Purpose.MARKER))
                .toList();
    }

    /** A claim that no thread holds is given up after {@code idempotent.max-execution}, as that of its call is. */
    synchronized void setOnThread(boolean now) {
        onThread = now;
        if (!now && answer() instanceof KeyGroup group) {
            group.detach();
        }
    }

    /** Whether an earlier attempt's marker was found, whose removal takes several round trips. It never fails. */
    synchronized CompletableFuture<Boolean> isOfRetry() {
        return claimed == null
                ? CompletableFuture.completedFuture(false)
                : claimed.handle((result, failure) -> result instanceof ClaimResult.Found);
    }

    private @Nullable ClaimResult answer() {
        return claimed != null && claimed.isDone() && !claimed.isCompletedExceptionally() ? claimed.join() : null;
    }

    /** Removes the marker if the run is over, and otherwise leaves it for a retry. The first ending counts. */
    synchronized CompletableFuture<?> end(boolean runIsOver) {
        if (over != null) {
            return Futures.NOW;
        }
        over = runIsOver;
        return claimed == null ? Futures.NOW : settle(claimed, Objects.requireNonNull(attempt), runIsOver);
    }

    private CompletableFuture<?> settle(CompletableFuture<ClaimResult> answer, GroupAttempt asked, boolean runIsOver) {
        return answer.handle((result, failure) -> result).thenCompose(result -> {
            CompletableFuture<?> settled = Futures.NOW;
            if (result instanceof KeyGroup group) {
                settled = runIsOver ? group.release() : group.complete(Result.NONE);
            } else if (result instanceof ClaimResult.Found found && runIsOver) {
                settled = KeyGroup.discard(call.calls.engine(), asked.foundUnder(), found.record());
            }
            return settled.thenApply(done -> true);
        });
    }
}
