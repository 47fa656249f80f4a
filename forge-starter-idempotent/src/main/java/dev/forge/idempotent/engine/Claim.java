package dev.forge.idempotent.engine;

import static dev.forge.idempotent.engine.CommandQueue.NOTHING_TO_SEND;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The right to run a call. Any thread can settle it, and the first settlement counts. The future of a settlement never
 * fails: it ends when the store has confirmed it or the backlog has taken it over.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Commands report through their own continuations.
public final class Claim implements ClaimResult {

    private static final int RENEWALS_PER_LEASE = 3;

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

    final CommandQueue commands;
    final Waiters waiters = new Waiters();

    private final Engine engine;
    private final ClaimRequest request;
    private volatile Phase phase = Phase.ASKING;
    private volatile @Nullable StoredRecord finished;
    private volatile @Nullable Thread holder;
    private volatile Result provisional = Result.NONE;
    private volatile long renewAt;
    private volatile long expiresAt;

    /** The {@link Recovery#generation} before the running record was last sent. */
    private volatile long generation;

    private long startedAt;
    private boolean degraded;

    Claim(Engine engine, ClaimRequest request) {
        this.engine = engine;
        this.request = request;
        this.running = StoredRecord.running(engine.nextOwner(), request.fingerprint());
        this.commands = new CommandQueue(engine, request, running);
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
        return request.mode() == Mode.EXCLUSIVE ? release() : finish(KeyState.DONE, result);
    }

    /** The call may have had its effect. */
    public CompletableFuture<?> keep() {
        return finish(KeyState.UNKNOWN, Result.NONE);
    }

    /** The call failed. */
    public CompletableFuture<?> release() {
        if (!move(Phase.RUNNING, Phase.RELEASING)) {
            return NOTHING_TO_SEND;
        }
        detach();
        // Local retries go on seeing a running call until the store has had its chance to free the key.
        return giveBack().thenRun(this::vacate);
    }

    /** Leaves the key to the next call, and makes every later settlement a no-op. */
    void vacate() {
        phase = Phase.FREE;
        engine.table.remove(request.key(), this);
        waiters.wake();
    }

    private CompletableFuture<?> finish(KeyState state, Result result) {
        synchronized (this) {
            if (phase != Phase.RUNNING && phase != Phase.OVERDUE) {
                return NOTHING_TO_SEND;
            }
            if (phase == Phase.OVERDUE) {
                engine.table.putIfAbsent(request.key(), this);
            }
            finished = new StoredRecord(state, running.owner(), request.fingerprint(), request.parent(), result);
            expiresAt = now() + request.policy().expire().toNanos();
            phase = Phase.FINISHED;
            // It would keep a result on the heap that the backlog has given up.
            provisional = Result.NONE;
        }
        detach();
        CompletableFuture<?> confirmed = sendOrDefer();
        waiters.wake();
        return confirmed;
    }

    private CompletableFuture<?> giveBack() {
        expiresAt = now() + request.policy().lease().toNanos();
        return sendOrDefer();
    }

    private CompletableFuture<?> sendOrDefer() {
        return resend().thenAccept(confirmed -> {
            if (!confirmed && isPermit() && !degraded) {
                // A permit's running record lives as long as the finished one would, and is proof enough.
                drop();
            } else if (!confirmed) {
                engine.backlog.add(this);
            }
        });
    }

    /** Sends the settlement, and tells whether nothing remains to be done for it. */
    CompletableFuture<Boolean> resend() {
        return commands.inTurn(() -> {
            StoredRecord record = finished;
            long sentIn = engine.recovery.generation();
            return send(record, sentIn).thenApply(confirmed -> {
                if (confirmed && isSettledBy(record, sentIn)) {
                    drop();
                }
                return confirmed;
            });
        });
    }

    /**
     * Whether the command that the store confirmed is still this claim's last word. It is not if an overdue call has finished
     * while its release was on the way, or a finished call has been forgotten.
     */
    private synchronized boolean isSettledBy(@Nullable StoredRecord sent, long sentIn) {
        if (sent != null && phase == Phase.FINISHED && !isPermit()) {
            // Another instance may be forgetting this key. Dating the record a generation back makes the WriteBack
            // check.
            boolean inDoubt = commands.mayBeCompleted() || (commands.isRivalled() && engine.recovery.isInGrace());
            // Before it leaves the table, so that a duplicate finds it in one place or the other.
            engine.recovery.remember(request.key(), sent, expiresAt, inDoubt ? sentIn - 1 : sentIn, false);
        }
        return (sent == null) == (finished == null);
    }

    private CompletableFuture<Boolean> send(@Nullable StoredRecord record, long sentIn) {
        long now = now();
        if (expiresAt - now <= 0) {
            return NOTHING_TO_SEND;
        }
        return record == null
                ? commands.release()
                : commands.complete(
                        record, Duration.ofNanos(expiresAt - now), now - renewAt < 0 && generation == sentIn);
    }

    /** Leaves the local table and the backlog. */
    void drop() {
        engine.table.remove(request.key(), this);
        engine.backlog.remove(this);
    }

    CompletableFuture<Optional<StoredRecord>> ask() {
        startedAt = now();
        generation = engine.recovery.generation();
        try {
            return engine.store.claim(request.key(), running, request.policy().lease());
        } catch (RuntimeException | Error unsent) {
            // Thrown on, it would leave this claim in the table undecided, and its key's next call waiting.
            return CompletableFuture.failedFuture(unsent);
        }
    }

    void begin(boolean inStore) {
        degraded = !inStore;
        renewAt = inStore ? startedAt + renewalInterval() : startedAt;
        // A pause of the JVM while it waited for the answer must not count as time that the call has run.
        startedAt = now();
        phase = Phase.RUNNING;
        decided.complete(Optional.of(running));
    }

    /** This claim did not win. If its command may have been applied all the same, the backlog takes that back. */
    void withdraw(@Nullable StoredRecord found) {
        phase = Phase.FREE;
        if (commands.mayBeStored()) {
            expiresAt = now() + request.policy().lease().toNanos();
            engine.backlog.add(this);
        }
        engine.table.remove(request.key(), this);
        decided.complete(Optional.ofNullable(found));
    }

    void keepAlive(long now) {
        if (phase != Phase.RUNNING) {
            return;
        }
        if (holder == null && now - startedAt > engine.limits.maxExecution().toNanos()) {
            abandon();
        } else if ((now - renewAt >= 0 || generation != engine.recovery.generation()) && commands.isIdle()) {
            generation = engine.recovery.generation();
            commands.inTurn(() -> isRunning() ? commands.renew() : NOTHING_TO_SEND)
                    // In a grace period the key can change hands, so it is claimed back on each tick.
                    .thenAccept(renewed ->
                            renewAt = renewed && !engine.recovery.isInGrace() ? now + renewalInterval() : now);
        }
    }

    private void abandon() {
        if (giveUp()) {
            commands.reportLoss();
            sendOrDefer();
            waiters.wake();
        }
    }

    private synchronized boolean giveUp() {
        boolean givesUp = move(Phase.RUNNING, Phase.OVERDUE);
        if (givesUp) {
            engine.table.remove(request.key(), this);
            renewAt = now();
            expiresAt = now() + request.policy().lease().toNanos();
        }
        return givesUp;
    }

    /** Makes a finished call's record expire now, once no command of it is on its way. */
    CompletableFuture<Boolean> forget() {
        synchronized (this) {
            if (!move(Phase.FINISHED, Phase.FREE)) {
                return CompletableFuture.completedFuture(false);
            }
            finished = null;
        }
        engine.table.remove(request.key(), this);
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

    /** The record to answer with if the thread that holds this claim asks for the same key again, as in a recursion. */
    Optional<StoredRecord> heldHere() {
        return holder == Thread.currentThread() && isRunning()
                ? Optional.of(new StoredRecord(
                        KeyState.DONE, running.owner(), request.fingerprint(), request.parent(), provisional))
                : Optional.empty();
    }

    boolean isRunning() {
        return phase == Phase.RUNNING;
    }

    private boolean isPermit() {
        return request.purpose() == ClaimRequest.Purpose.PERMIT;
    }

    boolean isReleased() {
        return finished == null;
    }

    int weight() {
        StoredRecord record = finished;
        return record == null ? 0 : Backlog.weight(record.result());
    }

    /** Duplicates then get {@code result_unavailable}, which is better than a second run. */
    synchronized void giveUpResult() {
        StoredRecord record = finished;
        finished = record == null ? null : record.withoutResult();
    }

    private synchronized boolean move(Phase from, Phase to) {
        boolean moves = phase == from;
        if (moves) {
            phase = to;
        }
        return moves;
    }

    private long renewalInterval() {
        return request.policy().lease().toNanos() / RENEWALS_PER_LEASE;
    }

    private long now() {
        return engine.nanoTime.getAsLong();
    }
}
