package dev.forge.idempotent.call;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.call.transaction.UncommittedCalls;
import dev.forge.idempotent.caller.Parent;
import dev.forge.idempotent.engine.KeyGroup;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.support.EventLoops;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A guarded call or a message, as the guarded calls inside it know it. Those are its {@link RunStep steps}. A run goes on
 * through its retries until it succeeds, and a retry is given the results of the steps that had finished.
 */
public final class Run {

    /** Whose run it is. */
    public sealed interface Origin {}

    /** One guarded call, or the calls of a batch's items, which share one invocation of the method. */
    public record OfCalls(List<GuardedCall> calls, boolean batch) implements Origin {}

    /** A delivery to a listener with no annotation. Nothing says when it has succeeded, and its id never comes again. */
    public record OfMessage(Parent message) implements Origin {}

    private final CallFactory calls;
    private final Origin origin;

    /** For each key, the places that equal calls have taken in this attempt. */
    private Map<Digest, BitSet> places = new HashMap<>();

    /** The keys of steps that a new id would not free. */
    private final Set<Digest> lasting = new HashSet<>();

    private @Nullable RunMarker marker;
    private @Nullable Digest idOfMessage;
    private @Nullable Digest idOfBatch;
    private @Nullable CompletableFuture<?> undone;
    private @Nullable UncommittedCalls uncommitted;
    private boolean onThread;

    Run(CallFactory calls, Origin origin) {
        this.calls = calls;
        this.origin = origin;
        this.marker = newMarker(Futures.NOW);
    }

    public Origin origin() {
        return origin;
    }

    private @Nullable RunMarker newMarker(CompletableFuture<?> previous) {
        if (!(origin instanceof OfCalls of)) {
            return null;
        }
        GuardedCall first = of.calls().get(0);
        // A lock's key stands for all the calls that take it, so its arguments must tell them apart.
        Object identity = of.batch()
                ? of.calls().stream().map(GuardedCall::digest).toList()
                : first.mode == Mode.EXCLUSIVE
                        ? Arrays.asList(first.digest(), first.key.fingerprint().arguments())
                        : first.digest();
        RunMarker made = new RunMarker(first, identity, previous);
        made.setOnThread(onThread);
        return made;
    }

    /** Gives a call the first place that no equal call of this attempt has. */
    RunStep begin(CallKey key) {
        // Hashed outside the lock, which the steps on other threads need.
        return begin(key, key.inRun());
    }

    private synchronized RunStep begin(CallKey key, Digest call) {
        if (origin instanceof OfCalls of) {
            calls.noteSteps(of.calls().get(0).operation);
        }
        return new RunStep(this, key, call, places.computeIfAbsent(call, unused -> new BitSet(1)), marker);
    }

    /** The id of a message's run, which needs no marker. */
    synchronized Digest idOfMessage() {
        if (idOfMessage == null) {
            Parent message = ((OfMessage) origin).message();
            Digest whole = calls.keys().ofParent(message.identity());
            idOfMessage = message.items() == null ? whole : calls.keys().ofParent(List.of(whole, message.items()));
        }
        return idOfMessage;
    }

    boolean isBatch() {
        return origin instanceof OfCalls of
                ? of.batch()
                : ((OfMessage) origin).message().items() != null;
    }

    /** What a step's record knows its run by. A batch can come again cut in another place, so all batches count as one. */
    synchronized Digest inRecords(Digest id) {
        if (!isBatch()) {
            return id;
        }
        if (idOfBatch == null) {
            idOfBatch = origin instanceof OfCalls of
                    ? of.calls().get(0).operation.rule().operation()
                    : calls.keys().ofParent(((OfMessage) origin).message().identity());
        }
        return idOfBatch;
    }

    /** The caller that a duplicate of the run's call would have to be; null if any will do. */
    @Nullable
    Digest caller() {
        if (!(origin instanceof OfCalls of)) {
            return null;
        }
        GuardedCall call = of.calls().get(0);
        if (call.key.kind() != KeyKind.DERIVED) {
            return call.key.fingerprint().caller();
        }
        return call.within == null ? null : call.within.caller();
    }

    /** The key of the equal call at this place, counted from 0, in the run with this id. */
    Digest keyOfStep(Digest id, Digest derived, int place) {
        return calls.keys().ofParent(place == 0 && !isBatch() ? List.of(id, derived) : List.of(id, derived, place + 1));
    }

    /** How long a retry is given the results of steps. */
    Duration memory() {
        return origin instanceof OfCalls of
                ? of.calls().get(0).stepMemory()
                : calls.defaults().stepMemory();
    }

    /** Notes a step that this run has made, in this attempt or an earlier one. */
    void noteOwn(Digest key, boolean derived) {
        if (derived && origin instanceof OfCalls) {
            return;
        }
        synchronized (this) {
            lasting.add(key);
        }
        noteInOuterRun(key);
    }

    private void noteInOuterRun(Digest key) {
        if (origin instanceof OfCalls of && of.calls().get(0).within != null) {
            of.calls().get(0).within.noteOwn(key, false);
        }
    }

    /** Advice inside the guard runs the method again, so equal calls are counted from the start. */
    synchronized void restart() {
        places = new HashMap<>();
        if (undone != null) {
            marker = newMarker(undone);
            undone = null;
        }
    }

    /** The application has undone the steps, so the next attempt must make them all. */
    void undo() {
        Run earnest = DryRun.runOf(null, this);
        if (earnest != null && !earnest.equals(this)) {
            // The calls inside a dry run that are guarded in earnest are steps of the run around it.
            earnest.undo();
        }
        CompletableFuture<?> forgotten;
        synchronized (this) {
            if (holdsItsKey()) {
                findMarker();
            }
            forgotten = undone = Futures.all(Stream.concat(
                    Stream.of(marker == null ? Futures.NOW : marker.end(true), undone == null ? Futures.NOW : undone),
                    lasting.stream().map(key -> KeyGroup.discard(calls.engine(), key, null))));
            lasting.clear();
        }
        if (!EventLoops.isCurrent()) {
            Futures.await(forgotten);
        }
    }

    /** A duplicate that a dry run lets through does not, and the marker that it would find is the first call's. */
    private boolean holdsItsKey() {
        return origin instanceof OfCalls of
                && of.calls().stream().anyMatch(call -> call.dry == null || !call.dry.isStopped());
    }

    synchronized void setOnThread(boolean now) {
        onThread = now;
        if (marker != null) {
            marker.setOnThread(now);
        }
    }

    /** That of the outermost run, since the runs inside it are made anew when advice retries it. */
    UncommittedCalls uncommitted() {
        Run outer = origin instanceof OfCalls of ? of.calls().get(0).within : null;
        if (outer != null) {
            return outer.uncommitted();
        }
        synchronized (this) {
            uncommitted = uncommitted != null ? uncommitted : new UncommittedCalls();
            return uncommitted;
        }
    }

    /** An attempt that has made no step asks only when it ends, so the answer may still be on its way. */
    synchronized CompletableFuture<Boolean> isRetry() {
        return marker == null ? CompletableFuture.completedFuture(false) : marker.isOfRetry();
    }

    /** Looks for the marker of an earlier attempt, which this one would miss if it made no step. */
    @SuppressWarnings("FutureReturnValueIgnored") // The marker keeps the answer.
    synchronized void findMarker() {
        if (marker != null && undone == null) {
            marker.id(false);
        }
    }

    /** The call has ended. The future tells when the store knows whether its next attempt is a retry. */
    CompletableFuture<?> end(boolean succeeded) {
        RunMarker own;
        synchronized (this) {
            if (undone != null || marker == null) {
                return undone != null ? undone : Futures.NOW;
            }
            own = marker;
        }
        if (!succeeded) {
            // If the run around this one is undone, so are the steps that this one has finished.
            noteInOuterRun(own.key());
        }
        return own.end(succeeded);
    }
}
