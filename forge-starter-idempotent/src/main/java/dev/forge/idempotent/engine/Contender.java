package dev.forge.idempotent.engine;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.store.Futures;
import dev.forge.idempotent.store.StoreUnavailableException;
import dev.forge.idempotent.store.StoredRecord;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Takes one bid to its verdict. Its steps follow each other, on whichever thread ends the step before. */
@SuppressWarnings("FutureReturnValueIgnored") // Every path ends in the verdict.
final class Contender {

    private static final long MIN_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int POLL_FRACTION = 16;

    private final Engine engine;
    private final Bid bid;
    private CompletableFuture<Verdict> verdict = new CompletableFuture<>();
    private boolean firstLook = true;
    private boolean waiting;
    private long waitingSince;
    private boolean sawItRunElsewhere;

    Contender(Engine engine, Bid bid) {
        this.engine = engine;
        this.bid = bid;
    }

    CompletableFuture<Verdict> start() {
        CompletableFuture<Verdict> first = verdict;
        // Only now is it the caller's thread. Later, a pooled thread that holds the key is running another call.
        Claim local = engine.table.get(bid.key());
        Optional<StoredRecord> own = local == null ? Optional.empty() : local.heldHere();
        if (own.isEmpty()) {
            ask();
        } else if (bid.mode() == Mode.EXCLUSIVE) {
            verdict.complete(new Verdict.Done(own.get()));
        } else {
            judge(own.get(), local);
        }
        return first;
    }

    private void ask() {
        if (verdict.isDone()) {
            return;
        }
        // A command that was on its way before this call began may show a call that has failed since.
        boolean mayBeStale = firstLook;
        firstLook = false;
        Claim mine = new Claim(engine, bid);
        Claim other = engine.table.putIfAbsent(bid.key(), mine);
        if (other == null) {
            mine.ask().whenComplete((found, failure) -> {
                if (failure == null) {
                    answered(mine, found.orElse(mine.running));
                } else {
                    unanswered(mine, Futures.cause(failure));
                }
            });
        } else {
            other.decided.thenAccept(found -> joined(other, found.orElse(null), mayBeStale));
        }
    }

    private void answered(Claim mine, StoredRecord found) {
        if (found.owner() == mine.running.owner()) {
            win(mine, true);
            return;
        }
        Claim failed = found.isRunning() ? engine.backlog.ownedBy(found.owner()) : null;
        if (failed != null && failed.isReleased()) {
            // An earlier attempt of ours, whose release was lost, must not block its own retry.
            failed.resend().thenAccept(released -> {
                mine.withdraw(released ? null : found);
                if (released) {
                    ask();
                } else {
                    judge(found, null);
                }
            });
        } else {
            mine.withdraw(found);
            judge(found, null);
        }
    }

    private void unanswered(Claim mine, Throwable failure) {
        if (!(failure instanceof StoreUnavailableException outage)) {
            mine.withdraw(null);
            verdict.completeExceptionally(failure);
            return;
        }
        mine.courier.noteFailed(outage);
        if (sawItRunElsewhere) {
            mine.withdraw(null);
            await(null);
            return;
        }
        engine.outage.countAffected();
        if (bid.terms().failClosed()) {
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
            judge(found, null);
        }
    }

    /** The key is held in this JVM. */
    private void meet(Claim other) {
        StoredRecord record = other.record();
        if (record == null) {
            engine.table.remove(bid.key(), other);
            ask();
        } else {
            judge(record, other);
        }
    }

    private void judge(StoredRecord record, @Nullable Claim local) {
        if (bid.mode() != Mode.EXCLUSIVE && !bid.fingerprint().matches(record.fingerprint())) {
            refuse(ErrorCode.CONFLICT);
        } else if (record.state() == KeyState.UNKNOWN) {
            refuse(ErrorCode.OUTCOME_UNKNOWN);
        } else if (record.isRunning()) {
            sawItRunElsewhere |= local == null;
            await(local);
        } else if (bid.mode() == Mode.EXCLUSIVE) {
            refuse(ErrorCode.DUPLICATE);
        } else {
            verdict.complete(new Verdict.Done(record));
        }
    }

    private void await(@Nullable Claim local) {
        if (bid.mode() != Mode.REPLAY || bid.terms().waitFor().isZero() || engine.timer.isShutdown()) {
            refuse(ErrorCode.IN_PROGRESS);
            return;
        }
        if (!waiting) {
            startWaiting();
        }
        if (local == null) {
            long delay = (System.nanoTime() - waitingSince) / POLL_FRACTION;
            engine.nextPoll(bid.key(), Math.max(MIN_POLL_NANOS, Math.min(delay, MAX_POLL_NANOS)))
                    .thenRun(this::ask);
        } else {
            Runnable wake = () -> meet(local);
            local.waiters.add(wake);
            verdict.whenComplete((ended, failure) -> local.waiters.remove(wake));
        }
    }

    private void startWaiting() {
        waiting = true;
        waitingSince = System.nanoTime();
        CompletableFuture<Verdict> first = verdict;
        CompletableFuture<Verdict> later = new CompletableFuture<>();
        verdict = later;
        engine.waiting.incrementAndGet();
        later.completeOnTimeout(
                        new Verdict.Refused(ErrorCode.IN_PROGRESS),
                        bid.terms().waitFor().toNanos(),
                        TimeUnit.NANOSECONDS)
                .whenComplete((ended, failure) -> engine.waiting.decrementAndGet());
        first.complete(new Verdict.Waiting(later));
    }

    private void win(Claim mine, boolean stored) {
        mine.begin(stored);
        if (!verdict.complete(mine)) {
            mine.release();
        }
    }

    private void refuse(ErrorCode error) {
        verdict.complete(new Verdict.Refused(error));
    }
}
