package dev.forge.idempotent.engine;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.store.StoredRecord;
import java.util.concurrent.CompletableFuture;

/** The answer to a {@link Bid}. A {@link Claim} means that the call may run. */
public sealed interface Verdict permits Claim, Verdict.Done, Verdict.Refused, Verdict.Waiting {

    /** The call succeeded before, or the asking thread itself holds the key. */
    record Done(StoredRecord record) implements Verdict {}

    record Refused(ErrorCode error) implements Verdict {}

    /**
     * Another call has the key. The final verdict follows within {@code waitFor}; to stop waiting, complete it
     * yourself.
     */
    record Waiting(CompletableFuture<Verdict> later) implements Verdict {}
}
