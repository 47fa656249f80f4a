package dev.forge.idempotent.call;

import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How a call stands to the {@link Run} around it. A call that is in none, and a lock, which runs share, are no steps. */
final class Lineage {

    private final @Nullable Run run;
    private final CallKey plain;
    private final boolean isLock;
    private volatile FormerKeys former;

    /** Made with the first claim, since a publisher that nobody subscribes to takes no place. */
    private volatile @Nullable RunStep step;

    Lineage(@Nullable Run run, CallKey plain, FormerKeys former, boolean isLock) {
        this.run = run;
        this.plain = plain;
        this.former = former;
        this.isLock = isLock;
    }

    /** Whether the run has a key of its own for this call, which nothing but a retry of that run can meet. */
    boolean hasRunsKey() {
        return run != null && !isLock && plain.kind() == KeyKind.DERIVED;
    }

    /** A short time against double clicks must not have a retry repeat the steps that had finished. */
    Duration remembered(Duration expire) {
        return run != null && hasRunsKey() ? Collections.max(List.of(expire, run.memory())) : expire;
    }

    /** Claims the key that the call has in its run, or else its plain one. */
    CompletableFuture<ClaimResult> claim(boolean failClosed, Function<CallKey, CompletableFuture<ClaimResult>> claim) {
        if (run == null || isLock) {
            return claim.apply(plain);
        }
        RunStep own = step;
        if (own == null) {
            step = own = run.begin(plain);
            former = former.asStep(run, own.place());
        }
        return own.claim(failClosed, claim);
    }

    FormerKeys former() {
        return former;
    }

    /** What the call's record knows its run by. */
    @Nullable
    Digest parent() {
        RunStep own = step;
        return own == null ? null : own.parent();
    }

    /** Whether any attempt of the run left this record. */
    boolean isOfRun(StoredRecord record) {
        RunStep own = step;
        return own != null
                && (hasRunsKey() || Objects.equals(own.parent(), record.parent()) || former.isOfEarlierAttempt(record));
    }

    /**
     * Whether the step was made for other credentials. This may be another user with the same key, whose step must not be
     * skipped, or the same user with a refreshed token, whose step must not be repeated.
     */
    boolean wasForAnotherCaller(StoredRecord record) {
        Digest caller = hasRunsKey() && record.mark() == StoredRecord.MARK ? parent() : null;
        return caller != null && record.parent() != null && !caller.equals(record.parent());
    }

    /** Whether this attempt of the run has made no equal call before. */
    boolean isFirstUse() {
        RunStep own = step;
        return own != null && own.place() == 0;
    }

    /** Notes that the run has made this step, so that undoing the run frees its key. */
    void noteMade(Digest key) {
        if (run != null && step != null) {
            run.noteOwn(key, hasRunsKey());
        }
    }

    /** See {@link RunStep#giveBack}. */
    void giveBackPlace() {
        RunStep own = step;
        if (own != null) {
            own.giveBack();
        }
    }

    /** The kind of key by which calls come to share a record. Only a retry of its run can meet a record of that run. */
    KeyKind sharedBy(boolean recordIsOfRun) {
        KeyKind own = plain.kind();
        if (run == null || !(recordIsOfRun || own == KeyKind.DERIVED)) {
            return own;
        }
        KeyKind ofRun = run.origin() instanceof Run.OfCalls of
                ? of.calls().get(0).lineage.sharedBy(false)
                : KeyKind.MESSAGE;
        // A step's own key is shared outside its run too, so the run can only make it easier to get the result.
        return own == KeyKind.DERIVED || !ofRun.isGuessable() ? ofRun : own;
    }

    /** Whether its key belongs to a call that is still going on, whose advice may retry it. No other user can meet that key. */
    boolean isPrivate() {
        return run != null
                && hasRunsKey()
                && run.origin() instanceof Run.OfCalls of
                && (!run.isRetry().getNow(false) || of.calls().get(0).lineage.isPrivate());
    }
}
