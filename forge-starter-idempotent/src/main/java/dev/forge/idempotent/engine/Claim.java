package dev.forge.idempotent.engine;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.store.Futures;
import dev.forge.idempotent.store.RecordStore.Held;
import dev.forge.idempotent.store.Result;
import dev.forge.idempotent.store.StoreUnavailableException;
import dev.forge.idempotent.store.StoredRecord;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The right to run a call. Any thread can settle it, and the first settlement counts. The future of a settlement never
 * fails: it ends when the store has confirmed it or the backlog has taken it over.
 *
 * <p>A claim sends one command at a time, so that a slow renewal cannot put back what a release took away.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Commands report through their own continuations.
public final class Claim implements Verdict {

    private static final int RENEWALS_PER_LEASE = 3;
    private static final CompletableFuture<Boolean> IDLE = CompletableFuture.completedFuture(true);

    private enum Phase {
        ASKING,
        RUNNING,
        /** Past the longest execution. It has given up the key, but may still record a success. */
        OVERDUE,
        RELEASING,
        FINISHED,
        /** Released, expired or forgotten. */
        FREE
    }

    final StoredRecord running;

    /** What the store had under the key: {@link #running} if this claim won, and nothing if it gave up. */
    final CompletableFuture<Optional<StoredRecord>> decided = new CompletableFuture<>();

    /** False while no command can have written the running record. */
    volatile boolean mayBeStored;

    private final Engine engine;
    private final Bid bid;
    private volatile Phase phase = Phase.ASKING;
    private volatile @Nullable StoredRecord finished;
    private volatile @Nullable Thread holder;
    private volatile Result provisional = Result.NONE;
    private volatile boolean stored;
    private volatile boolean lossReported;
    private volatile long renewAt;
    private volatile long expiresAt;
    private long startedAt;
    private boolean degraded;
    private CompletableFuture<Boolean> lastCommand = IDLE;
    private @Nullable Set<Runnable> waiters;

    Claim(Engine engine, Bid bid) {
        this.engine = engine;
        this.bid = bid;
        this.running = StoredRecord.running(engine.nextOwner(), bid.fingerprint());
    }

    /** Whether it was won in an outage, in the local table alone. */
    public boolean isDegraded() {
        return degraded;
    }

    /**
     * Says that this thread is running the call or its transaction. A repeat on this thread cannot wait for that, so it
     * is answered as after a success with this result.
     */
    public void hold(Result result) {
        provisional = result;
        holder = Thread.currentThread();
    }

    /** Says that the work has left the thread. */
    public void detach() {
        holder = null;
    }

    /** The call succeeded. */
    public CompletableFuture<?> complete(Result result) {
        return bid.mode() == Mode.EXCLUSIVE ? release() : finish(KeyState.DONE, result);
    }

    /** The call may have had its effect. */
    public CompletableFuture<?> keep() {
        return finish(KeyState.UNKNOWN, Result.NONE);
    }

    /** The call failed. */
    public CompletableFuture<?> release() {
        if (!move(Phase.RUNNING, Phase.RELEASING)) {
            return IDLE;
        }
        detach();
        // Local retries go on seeing a running call until the store has had its chance to free the key.
        return giveBack().thenRun(() -> {
            phase = Phase.FREE;
            engine.table.remove(bid.key(), this);
            wakeWaiters();
        });
    }

    private CompletableFuture<?> finish(KeyState state, Result result) {
        synchronized (this) {
            if (phase != Phase.RUNNING && phase != Phase.OVERDUE) {
                return IDLE;
            }
            if (phase == Phase.OVERDUE) {
                engine.table.putIfAbsent(bid.key(), this);
            }
            finished = new StoredRecord(state, running.owner(), bid.fingerprint(), bid.parent(), result);
            expiresAt = now() + bid.terms().expire().toNanos();
            phase = Phase.FINISHED;
        }
        detach();
        CompletableFuture<?> confirmed = sendOrDefer();
        wakeWaiters();
        return confirmed;
    }

    private CompletableFuture<?> giveBack() {
        expiresAt = now() + bid.terms().lease().toNanos();
        return sendOrDefer();
    }

    private CompletableFuture<?> sendOrDefer() {
        return resend().thenAccept(confirmed -> {
            if (!confirmed) {
                engine.backlog.add(this);
            }
        });
    }

    /** Sends the settlement, and tells whether nothing remains to be done for it. */
    CompletableFuture<Boolean> resend() {
        return inTurn(() -> {
            long left = expiresAt - now();
            StoredRecord record = finished;
            CompletableFuture<Boolean> sent;
            if (left <= 0 || (record == null && !mayBeStored)) {
                sent = IDLE;
            } else if (record == null) {
                sent = engine.store.release(bid.key(), running).handle((held, failure) -> accepted(failure));
            } else {
                sent = engine.store
                        .complete(bid.key(), running, record, Duration.ofNanos(left))
                        .handle(this::wrote);
            }
            return sent.thenApply(confirmed -> {
                if (confirmed) {
                    drop();
                }
                return confirmed;
            });
        });
    }

    /** Leaves the local table and the backlog. */
    void drop() {
        engine.table.remove(bid.key(), this);
        engine.backlog.remove(this);
    }

    private CompletableFuture<Boolean> inTurn(Supplier<CompletableFuture<Boolean>> command) {
        CompletableFuture<Boolean> mine = new CompletableFuture<>();
        CompletableFuture<Boolean> before;
        synchronized (this) {
            before = lastCommand;
            lastCommand = mine;
        }
        before.thenRun(() -> command.get().thenAccept(mine::complete));
        return mine;
    }

    private boolean wrote(@Nullable Held held, @Nullable Throwable failure) {
        if (!lossReported && (held == Held.BY_ANOTHER || (held == Held.BY_NOBODY && stored))) {
            reportLoss();
        }
        return accepted(failure);
    }

    private boolean accepted(@Nullable Throwable failure) {
        if (failure != null && Futures.cause(failure) instanceof StoreUnavailableException outage) {
            mayBeStored |= outage.mayHaveApplied();
            engine.outage.note(outage);
            return false;
        }
        // Any other failure is about what the key holds, and sending the command again would not change that.
        mayBeStored = true;
        return true;
    }

    private void reportLoss() {
        lossReported = true;
        engine.observer.leaseLost(bid.operation(), bid.key());
    }

    CompletableFuture<Optional<StoredRecord>> ask() {
        startedAt = now();
        try {
            return engine.store.claim(bid.key(), running, bid.terms().lease());
        } catch (RuntimeException misconfigured) {
            return CompletableFuture.failedFuture(misconfigured);
        }
    }

    void begin(boolean inStore) {
        stored = inStore;
        degraded = !inStore;
        mayBeStored |= inStore;
        renewAt = inStore ? startedAt + renewalInterval() : startedAt;
        phase = Phase.RUNNING;
        decided.complete(Optional.of(running));
    }

    /** This claim did not win. If its command may have been applied all the same, the backlog takes that back. */
    void withdraw(@Nullable StoredRecord found, boolean mayHaveApplied) {
        phase = Phase.FREE;
        if (mayHaveApplied) {
            mayBeStored = true;
            expiresAt = now() + bid.terms().lease().toNanos();
            engine.backlog.add(this);
        }
        engine.table.remove(bid.key(), this);
        decided.complete(Optional.ofNullable(found));
    }

    void keepAlive(long now) {
        if (phase != Phase.RUNNING) {
            return;
        }
        if (holder == null && now - startedAt > engine.limits.maxExecution().toNanos()) {
            abandon();
        } else if (now - renewAt >= 0) {
            renewAt = now + renewalInterval();
            inTurn(() -> phase == Phase.RUNNING
                            ? engine.store
                                    .renew(bid.key(), running, bid.terms().lease())
                                    .handle(this::wrote)
                            : IDLE)
                    .thenAccept(renewed -> {
                        stored |= renewed;
                        if (!renewed) {
                            renewAt = now;
                        }
                    });
        }
    }

    private void abandon() {
        boolean abandoned;
        synchronized (this) {
            abandoned = move(Phase.RUNNING, Phase.OVERDUE);
            if (abandoned) {
                engine.table.remove(bid.key(), this);
                expiresAt = now() + bid.terms().lease().toNanos();
            }
        }
        if (abandoned) {
            reportLoss();
            sendOrDefer();
            wakeWaiters();
        }
    }

    /** Makes a finished call's record expire now, once no command of it is on its way. */
    CompletableFuture<Boolean> forget() {
        if (!move(Phase.FINISHED, Phase.FREE)) {
            return CompletableFuture.completedFuture(false);
        }
        finished = null;
        engine.table.remove(bid.key(), this);
        return giveBack().thenApply(sent -> true);
    }

    /** The record that this claim stands for, or null if it does not hold the key. */
    @Nullable
    StoredRecord record() {
        Phase now = phase;
        if (now == Phase.FINISHED && expiresAt - now() <= 0) {
            drop();
            return null;
        }
        return switch (now) {
            case RUNNING, RELEASING -> running;
            case FINISHED -> finished;
            case ASKING, OVERDUE, FREE -> null;
        };
    }

    @Nullable
    StoredRecord recordFor(Thread asker) {
        return isHeldBy(asker)
                ? new StoredRecord(KeyState.DONE, running.owner(), bid.fingerprint(), null, provisional)
                : record();
    }

    boolean isHeldBy(Thread thread) {
        return holder == thread && phase == Phase.RUNNING;
    }

    boolean isRunning() {
        return phase == Phase.RUNNING;
    }

    boolean isReleased() {
        return finished == null;
    }

    int resultBytes() {
        StoredRecord record = finished;
        return record == null ? 0 : record.result().bytes().length;
    }

    void onEnd(Runnable waiter) {
        synchronized (this) {
            if (phase == Phase.RUNNING || phase == Phase.RELEASING) {
                waiters = waiters == null ? new LinkedHashSet<>() : waiters;
                waiters.add(waiter);
                return;
            }
        }
        waiter.run();
    }

    synchronized void stopWaiting(Runnable waiter) {
        if (waiters != null) {
            waiters.remove(waiter);
        }
    }

    private void wakeWaiters() {
        List<Runnable> woken;
        synchronized (this) {
            woken = waiters == null ? List.of() : List.copyOf(waiters);
            waiters = null;
        }
        woken.forEach(Runnable::run);
    }

    private synchronized boolean move(Phase from, Phase to) {
        boolean moves = phase == from;
        if (moves) {
            phase = to;
        }
        return moves;
    }

    private long renewalInterval() {
        return bid.terms().lease().toNanos() / RENEWALS_PER_LEASE;
    }

    private long now() {
        return engine.nanoTime.getAsLong();
    }
}
