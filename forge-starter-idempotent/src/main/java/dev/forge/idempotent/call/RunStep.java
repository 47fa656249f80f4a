package dev.forge.idempotent.call;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.engine.KeyGroup;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.spi.Digest;
import java.util.BitSet;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One guarded call inside a {@link Run}. Equal calls take places 0, 1, 2 and so on in each attempt.
 *
 * <p>A derived key is made the run's own, with its place, so the order with the lines a, b, a makes three steps, and two
 * orders share none. Any other key stays as it is, and only its first use in an attempt is given an earlier attempt's result.
 */
final class RunStep {

    private final Run run;
    private final CallKey plain;
    private final Digest call;
    private final BitSet places;
    private final int place;
    private final @Nullable RunMarker marker;
    private boolean gaveBack;
    private volatile Digest runId;

    RunStep(Run run, CallKey plain, Digest call, BitSet places, @Nullable RunMarker marker) {
        this.run = run;
        this.plain = plain;
        this.call = call;
        this.places = places;
        this.marker = marker;
        this.runId = marker == null ? run.idOfMessage() : marker.proposed();
        synchronized (places) {
            place = places.nextClearBit(0);
            places.set(place);
        }
    }

    int place() {
        return place;
    }

    /**
     * Claims the step's key. The first step does not wait to learn its run's id: it goes by the proposed one in the same
     * round trip, and asks again if the run turns out to be a retry.
     */
    CompletableFuture<ClaimResult> claim(boolean failClosed, Function<CallKey, CompletableFuture<ClaimResult>> claim) {
        if (marker == null) {
            return claim.apply(key());
        }
        CompletableFuture<Optional<Digest>> id = marker.id(failClosed);
        if (id.isDone() && !id.isCompletedExceptionally()) {
            return claimIn(id.join(), claim);
        }
        CompletableFuture<ClaimResult> early = claim.apply(key());
        return CompletableFuture.allOf(id, early)
                .handle((both, failure) -> failure == null && stands(early.join(), id.join()))
                .thenCompose(stands -> stands
                        ? early
                        : KeyGroup.giveBack(early)
                                .thenCompose(given -> id)
                                .thenCompose(known -> claimIn(known, claim)));
    }

    /** A record that was found under a key which holds no id is the answer in any run. */
    private boolean stands(ClaimResult early, Optional<Digest> id) {
        boolean same = id.equals(Optional.of(runId));
        id.ifPresent(known -> runId = known);
        return same || (id.isPresent() && early instanceof ClaimResult.Found);
    }

    private CompletableFuture<ClaimResult> claimIn(
            Optional<Digest> id, Function<CallKey, CompletableFuture<ClaimResult>> claim) {
        if (id.isEmpty()) {
            return CompletableFuture.completedFuture(new ClaimResult.Refused(ErrorCode.STORE_UNAVAILABLE));
        }
        runId = id.get();
        return claim.apply(key());
    }

    private CallKey key() {
        return plain.kind() == KeyKind.DERIVED ? plain.withDigest(run.keyOfStep(runId, call, place)) : plain;
    }

    /** What its record knows its run by. A derived key holds the run's id already, so that record names the run's caller. */
    @Nullable
    Digest parent() {
        return plain.kind() == KeyKind.DERIVED && marker != null ? run.caller() : run.inRecords(runId);
    }

    /** The call did not succeed, or its caller has stopped waiting, so the next equal call is this step again. */
    void giveBack() {
        synchronized (places) {
            if (!gaveBack) {
                gaveBack = true;
                places.clear(place);
            }
        }
    }
}
