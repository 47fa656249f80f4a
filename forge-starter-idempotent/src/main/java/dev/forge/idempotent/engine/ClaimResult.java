package dev.forge.idempotent.engine;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.util.concurrent.CompletableFuture;

/** The answer to a {@link ClaimRequest}. A {@link Claim}, or for all the keys of a call a {@link KeyGroup}, means that the call may run. */
public sealed interface ClaimResult
        permits Claim, KeyGroup, ClaimResult.Found, ClaimResult.Refused, ClaimResult.Waiting {

    /**
     * The key is another call's.
     *
     * @param heldHere whether that call is running on the asking thread, which therefore cannot wait for it
     */
    record Found(StoredRecord record, boolean heldHere) implements ClaimResult {}

    /** There is no record to go by, as when the store is down or a wait has ended. */
    record Refused(ErrorCode error) implements ClaimResult {}

    /** Another call has the key. The final result follows within {@code waitFor}. */
    record Waiting(CompletableFuture<ClaimResult> later) implements ClaimResult {

        /** Ends the wait, and gives the final result. */
        public ClaimResult stop() {
            later.complete(new Refused(ErrorCode.IN_PROGRESS));
            return Futures.await(later);
        }
    }
}
