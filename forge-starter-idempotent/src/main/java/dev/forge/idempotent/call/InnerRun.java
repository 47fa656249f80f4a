package dev.forge.idempotent.call;

import dev.forge.idempotent.Mode;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The {@link Run} of the guarded calls inside one {@link Execution}. Most methods make none, so the first step begins it. */
final class InnerRun {

    /** A key that lives longer than this is not free again before the marker of its run has gone. */
    private static final Duration MARKER_TIME = Duration.ofSeconds(1);

    private final GuardedCall call;
    private volatile @Nullable Run run;
    private volatile @Nullable List<GuardedCall> batch;
    private volatile @Nullable Boolean succeeded;
    private volatile boolean onThread;

    InnerRun(GuardedCall call) {
        this.call = call;
    }

    /** These calls share one invocation of the method, and the first has the run of them all. */
    void joinBatch(List<GuardedCall> items) {
        batch = items;
    }

    boolean isInBatch() {
        return batch != null;
    }

    /** Whether a thread is running the method. */
    void setOnThread(boolean now) {
        onThread = now;
        Run own = run;
        if (own != null) {
            own.setOnThread(now);
        }
    }

    void restart() {
        Run own = run;
        if (own != null) {
            own.restart();
        }
    }

    /** The run that a guarded call inside the method is a step of. */
    @SuppressWarnings("FutureReturnValueIgnored") // A marker that nobody has claimed yet leaves nothing to wait for.
    synchronized Run get() {
        if (isLockInARun()) {
            return Objects.requireNonNull(call.within);
        }
        Run own = run;
        if (own == null) {
            own = begin();
            Boolean ended = succeeded;
            if (ended != null) {
                // A task that the method handed to another thread makes the first step.
                own.end(ended);
            }
        }
        return own;
    }

    /** Such a lock only keeps others out, so the calls inside it are steps of the run around it. */
    private boolean isLockInARun() {
        return call.mode == Mode.EXCLUSIVE && call.within != null;
    }

    private Run begin() {
        List<GuardedCall> items = batch;
        Run own = new Run(call.calls, new Run.OfCalls(items == null ? List.of(call) : items, items != null));
        run = own;
        own.setOnThread(onThread);
        return own;
    }

    /**
     * The call has ended. An attempt that succeeds without a step must still remove the marker that an earlier one has left.
     *
     * @param heldKey false for a duplicate that ran only because this is a dry run
     * @return when the store knows whether the next attempt is a retry; null if there is no run
     */
    @Nullable
    CompletableFuture<?> end(boolean success, boolean heldKey) {
        List<GuardedCall> items = batch;
        boolean mayHaveMarker = success
                && call.calls.hasSteps(call.operation)
                && !isLockInARun()
                && (items == null ? heldKey : items.get(0).equals(call));
        Run own;
        synchronized (this) {
            succeeded = success;
            own = run == null && mayHaveMarker ? begin() : run;
        }
        if (own == null) {
            return null;
        }
        if (mayHaveMarker) {
            own.findMarker();
        }
        return own.end(success);
    }

    /** Whether a success must keep its key until the marker has gone, or a new run could take itself for a retry. */
    CompletableFuture<Boolean> mustEndFirst() {
        return call.mode == Mode.EXCLUSIVE || call.policy().expire().compareTo(MARKER_TIME) <= 0
                ? CompletableFuture.completedFuture(true)
                : Objects.requireNonNull(run).isRetry();
    }
}
