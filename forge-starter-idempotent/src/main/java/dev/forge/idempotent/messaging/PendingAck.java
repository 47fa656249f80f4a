package dev.forge.idempotent.messaging;

import dev.forge.idempotent.spi.Stage;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The acknowledgement or commit that a message still needs after its method has returned. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing here fails.
public final class PendingAck extends Stage {

    private final CompletableFuture<Boolean> outcome = new CompletableFuture<>();
    private volatile Duration lease = Duration.ZERO;

    /** One that is confirmed when both are, and cancelled as soon as either is. */
    static @Nullable PendingAck both(@Nullable PendingAck first, @Nullable PendingAck second) {
        if (first == null || second == null) {
            return first == null ? second : first;
        }
        PendingAck both = new PendingAck();
        first.then(one -> one == Outcome.DONE ? second.then(both::end) : both.end(one));
        second.then(other -> other == Outcome.DONE ? Futures.NOW : both.end(other));
        return both;
    }

    /** The message is acknowledged, or its transaction has committed. */
    public void confirm() {
        end(Outcome.DONE);
    }

    /** The message goes back. Returns when its key is free, or the redelivery would find its own first attempt running. */
    public void cancel() {
        Futures.await(end(Outcome.FAILED));
    }

    /** Its consumer has lost the message. Work that is still going on has one lease in which to acknowledge it. */
    public void cancelAfterLease() {
        Futures.after(lease).thenRun(() -> end(Outcome.FAILED));
    }

    /** Ends with true when it is confirmed, and with false when it is cancelled. */
    public CompletableFuture<Boolean> outcome() {
        return outcome;
    }

    void holdsKeyFor(Duration lease) {
        this.lease = lease;
    }

    @Override
    public CompletableFuture<?> end(Outcome how) {
        CompletableFuture<?> settled = super.end(how);
        outcome.complete(ended() == Outcome.DONE);
        return settled;
    }
}
