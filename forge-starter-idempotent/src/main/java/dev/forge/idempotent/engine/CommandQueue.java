package dev.forge.idempotent.engine;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.spi.RecordStore.Held;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.spi.StoredRecord;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries one claim's commands to the store, one at a time, so that a slow renewal cannot put back what a release took
 * away. Each future tells whether the store accepted its command.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome goes to the future that is returned.
final class CommandQueue {

    static final CompletableFuture<Boolean> NOTHING_TO_SEND = CompletableFuture.completedFuture(true);

    private final Engine engine;
    private final ClaimRequest request;
    private final StoredRecord running;
    private volatile boolean stored;
    private volatile boolean mayBeStored;
    private volatile boolean mayBeCompleted;
    private volatile boolean lossReported;
    private volatile boolean rivalled;
    private CompletableFuture<Boolean> last = NOTHING_TO_SEND;

    CommandQueue(Engine engine, ClaimRequest request, StoredRecord running) {
        this.engine = engine;
        this.request = request;
        this.running = running;
    }

    /** The store has taken the running record, so to find it missing is a loss. */
    void noteStored() {
        stored = true;
        mayBeStored = true;
        engine.outage.noteAnswer();
    }

    /** A command failed, and may have been applied all the same. */
    void noteFailed(StoreUnavailableException failure) {
        mayBeStored |= failure.mayHaveApplied();
        engine.outage.note(failure);
    }

    /** False while no command can have written the running record. */
    boolean mayBeStored() {
        return mayBeStored;
    }

    /** Whether the last write found another call's record. */
    boolean isRivalled() {
        return rivalled;
    }

    synchronized boolean isIdle() {
        return last.isDone();
    }

    /** Runs the command once those before it have ended. The future never fails. */
    CompletableFuture<Boolean> inTurn(Supplier<CompletableFuture<Boolean>> command) {
        CompletableFuture<Boolean> mine = new CompletableFuture<>();
        CompletableFuture<Boolean> before;
        synchronized (this) {
            before = last;
            last = mine;
        }
        before.thenCompose(ended -> command.get())
                .whenComplete((accepted, thrown) -> mine.complete(thrown == null && accepted));
        return mine;
    }

    CompletableFuture<Boolean> renew() {
        return engine.store
                .renew(request.key(), running, request.policy().lease())
                .handle(this::wrote);
    }

    /** Whether a completion has failed that may have been applied. Its record may then have been forgotten since. */
    boolean mayBeCompleted() {
        return mayBeCompleted;
    }

    /** {@code leaseIsFresh} says that no renewal is due, and that the store has lost nothing since the last. */
    CompletableFuture<Boolean> complete(StoredRecord finished, Duration expire, boolean leaseIsFresh) {
        if (!mayBeCompleted) {
            return written(
                    leaseIsFresh && finished.state() == KeyState.DONE && stored && !rivalled
                            ? engine.store.completeHeld(request.key(), running, finished, expire)
                            : engine.store.complete(request.key(), running, finished, expire));
        }
        // In this order, as in the WriteBack.
        return engine.store
                .read(request.key())
                .thenCompose(found -> found.isPresent()
                                && !found.get().isRunning()
                                && found.get().owner() == running.owner()
                        ? NOTHING_TO_SEND
                        : engine.marks.enforce(request.key(), running.owner()))
                .thenCompose(done -> done
                        ? NOTHING_TO_SEND
                        : written(engine.store.complete(request.key(), running, finished, expire)))
                .exceptionally(this::accepted);
    }

    private CompletableFuture<Boolean> written(CompletableFuture<Held> completion) {
        return completion.handle((held, failure) -> {
            StoreUnavailableException outage = Outage.of(failure);
            if (outage != null && outage.mayHaveApplied()) {
                mayBeCompleted = true;
            }
            return wrote(held, failure);
        });
    }

    CompletableFuture<Boolean> release() {
        return mayBeStored
                ? engine.store.release(request.key(), running).handle((held, failure) -> accepted(failure))
                : NOTHING_TO_SEND;
    }

    void reportLoss() {
        if (!lossReported && request.purpose() == ClaimRequest.Purpose.CALL) {
            lossReported = true;
            engine.observer.leaseLost(request.operation(), request.key());
        }
    }

    private boolean wrote(@Nullable Held held, @Nullable Throwable failure) {
        rivalled = held == Held.BY_ANOTHER;
        if (rivalled || (held == Held.BY_NOBODY && stored)) {
            reportLoss();
        }
        if (failure == null) {
            noteStored();
        }
        return accepted(failure);
    }

    private boolean accepted(@Nullable Throwable failure) {
        StoreUnavailableException outage = Outage.of(failure);
        if (outage != null) {
            noteFailed(outage);
        }
        return outage == null;
    }
}
