package dev.forge.idempotent.engine;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.Recovery.Recall;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Takes one request for a key to its result. Its steps follow each other, on whichever thread ends the step before. */
@SuppressWarnings("FutureReturnValueIgnored") // Every path ends in the result.
final class ClaimAttempt {

    private static final long MIN_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int POLL_FRACTION = 16;

    private final Engine engine;
    private final ClaimRequest request;
    private CompletableFuture<ClaimResult> result = new CompletableFuture<>();
    private boolean firstLook = true;
    private boolean waiting;
    private long waitingSince;
    private boolean sawItRunElsewhere;
    private boolean gaveWay;

    ClaimAttempt(Engine engine, ClaimRequest request) {
        this.engine = engine;
        this.request = request;
    }

    CompletableFuture<ClaimResult> start() {
        CompletableFuture<ClaimResult> first = result;
        // This check needs the caller's own thread. Later steps may run on a pooled thread that happens to hold the key
        // for another call, and would mistake this call for a recursive one.
        Claim local = engine.table.get(request.key());
        Optional<StoredRecord> own = local == null ? Optional.empty() : local.heldHere();
        if (own.isEmpty()) {
            ask();
        } else {
            result.complete(new ClaimResult.Found(own.get(), true));
        }
        return first;
    }

    private void ask() {
        if (result.isDone()) {
            return;
        }
        // A command that was on its way before this call began may show a call that has failed since.
        boolean mayBeStale = firstLook;
        firstLook = false;
        Claim mine = new Claim(engine, request);
        Claim other = engine.table.putIfAbsent(request.key(), mine);
        if (other == null) {
            Recall recall = engine.recovery.recall(request.key());
            mine.ask().whenComplete((found, failure) -> {
                if (failure == null) {
                    answered(mine, found.orElse(mine.running), recall);
                } else {
                    unanswered(mine, Futures.cause(failure), recall);
                }
            });
        } else {
            other.decided.thenAccept(found -> joined(other, found.orElse(null), mayBeStale));
        }
    }

    private void answered(Claim mine, StoredRecord found, Recall recall) {
        if (found.owner() == mine.running.owner()) {
            mine.commands.noteStored();
        }
        if (recall.recent() == null || !found.isRunning()) {
            goBy(mine, found);
        } else {
            engine.recovery
                    .missing(recall)
                    .thenAccept(lost -> lost.ifPresentOrElse(record -> lose(mine, record), () -> goBy(mine, found)));
        }
    }

    private void goBy(Claim mine, StoredRecord found) {
        if (found.owner() == mine.running.owner()) {
            winAfterGrace(mine);
        } else {
            heldByAnother(mine, found);
        }
    }

    /** Just after a loss, another instance may be about to write this key back. So the claim is released and tried again. */
    private void winAfterGrace(Claim mine) {
        CompletableFuture<?> grace = engine.recovery.grace();
        // A call gives way only once, so that a store which keeps restarting cannot delay it for ever.
        if (grace.isDone() || gaveWay) {
            win(mine, true);
            return;
        }
        gaveWay = true;
        // The claim stays in the table meanwhile, so that local duplicates wait with it.
        mine.commands.inTurn(mine.commands::release).runAfterBoth(grace, () -> {
            mine.withdraw(null);
            ask();
        });
    }

    private void heldByAnother(Claim mine, StoredRecord found) {
        Claim failed = found.isRunning() ? engine.backlog.ownedBy(found.owner()) : null;
        if (failed != null && failed.isReleased()) {
            // An earlier attempt of ours, whose release was lost, must not block its own retry.
            failed.resend().thenAccept(released -> {
                mine.withdraw(released ? null : found);
                if (released) {
                    ask();
                } else {
                    taken(found, null);
                }
            });
        } else {
            lose(mine, found);
        }
    }

    private void lose(Claim mine, StoredRecord found) {
        mine.withdraw(found);
        taken(found, null);
    }

    private void unanswered(Claim mine, Throwable failure, Recall recall) {
        if (!(failure instanceof StoreUnavailableException outage)) {
            mine.withdraw(null);
            result.completeExceptionally(failure);
            return;
        }
        mine.commands.noteFailed(outage);
        StoredRecord remembered = engine.recovery.remembered(recall);
        if (remembered != null) {
            lose(mine, remembered);
            return;
        }
        if (sawItRunElsewhere) {
            // To fail open now would run a payment that another instance was just seen to be running.
            mine.withdraw(null);
            await(null);
            return;
        }
        engine.outage.countAffected();
        if (request.policy().failClosed()) {
            mine.withdraw(null);
            refuse(ErrorCode.STORE_UNAVAILABLE);
        } else {
            win(mine, false);
        }
    }

    private void joined(Claim other, @Nullable StoredRecord found, boolean mayBeStale) {
        if (other.running.equals(found)) {
            meet(other);
        } else if (found == null || (found.isRunning() && mayBeStale)) {
            ask();
        } else {
            taken(found, null);
        }
    }

    /** The key is held in this JVM. */
    private void meet(Claim other) {
        StoredRecord record = other.record();
        if (record == null) {
            engine.table.remove(request.key(), other);
            ask();
        } else {
            taken(record, other);
        }
    }

    /** A duplicate in {@code REPLAY} mode waits for a running call. Any other record is handed to the caller to judge. */
    private void taken(StoredRecord record, @Nullable Claim local) {
        if (record.isRunning()
                && request.mode() == Mode.REPLAY
                && request.fingerprint().matches(record.fingerprint())) {
            sawItRunElsewhere |= local == null;
            await(local);
        } else {
            result.complete(new ClaimResult.Found(record, false));
        }
    }

    private void await(@Nullable Claim local) {
        if (request.policy().waitFor().isZero() || engine.timer.isShutdown()) {
            refuse(ErrorCode.IN_PROGRESS);
            return;
        }
        if (!waiting) {
            startWaiting();
        }
        if (local == null) {
            long delay = (System.nanoTime() - waitingSince) / POLL_FRACTION;
            engine.nextPoll(request.key(), Math.max(MIN_POLL_NANOS, Math.min(delay, MAX_POLL_NANOS)))
                    .thenRun(this::ask);
        } else {
            Runnable wake = () -> meet(local);
            local.waiters.add(wake);
            result.whenComplete((ended, failure) -> local.waiters.remove(wake));
        }
    }

    private void startWaiting() {
        waiting = true;
        waitingSince = System.nanoTime();
        CompletableFuture<ClaimResult> first = result;
        CompletableFuture<ClaimResult> later = new CompletableFuture<>();
        result = later;
        engine.waiting.incrementAndGet();
        later.completeOnTimeout(
                        new ClaimResult.Refused(ErrorCode.IN_PROGRESS),
                        request.policy().waitFor().toNanos(),
                        TimeUnit.NANOSECONDS)
                .whenComplete((ended, failure) -> engine.waiting.decrementAndGet());
        first.complete(new ClaimResult.Waiting(later));
    }

    private void win(Claim mine, boolean stored) {
        mine.begin(stored);
        if (!result.complete(mine)) {
            mine.release();
        }
    }

    private void refuse(ErrorCode error) {
        result.complete(new ClaimResult.Refused(error));
    }
}
