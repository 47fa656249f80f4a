package dev.forge.idempotent.messaging;

import dev.forge.idempotent.store.Futures;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Whether a message stays consumed, where that is only known later: by a manual acknowledgement, or by a commit. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing here fails.
public final class Receipt {

    static final CompletableFuture<?> NOW = CompletableFuture.completedFuture(true);

    private final CompletableFuture<Boolean> outcome = new CompletableFuture<>();
    private volatile CompletableFuture<?> settled = NOW;
    private volatile Duration lease = Duration.ZERO;

    /** Confirmed when both are, and void as soon as either is. */
    static @Nullable Receipt both(@Nullable Receipt first, @Nullable Receipt second) {
        if (first == null || second == null) {
            return first == null ? second : first;
        }
        Receipt both = new Receipt();
        first.outcome.thenAcceptBoth(second.outcome, (one, other) -> both.end(one && other));
        first.then(confirmed -> confirmed ? NOW : both.end(false));
        second.then(confirmed -> confirmed ? NOW : both.end(false));
        return both;
    }

    /** The message is acknowledged, or its transaction has committed. */
    public void confirm() {
        end(true);
    }

    /** The message goes back. Returns when its key is free. */
    public void cancel() {
        Futures.await(end(false));
    }

    /** Its consumer has lost the message. Work that is still going on has one lease in which to acknowledge it. */
    public void lapse() {
        outcome.completeOnTimeout(false, lease.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** True once it is confirmed, and false once it is void. */
    public CompletableFuture<Boolean> outcome() {
        return outcome;
    }

    void holdsKeyFor(Duration lease) {
        this.lease = lease;
    }

    /** Runs a settlement at the end, and gives its future, which {@link #cancel} waits for too. */
    CompletableFuture<?> then(Function<Boolean, CompletableFuture<?>> settlement) {
        CompletableFuture<?> mine =
                outcome.thenCompose(confirmed -> settlement.apply(confirmed).thenApply(ended -> true));
        settled = CompletableFuture.allOf(settled, mine);
        return mine;
    }

    private CompletableFuture<?> end(boolean confirmed) {
        return outcome.complete(confirmed) ? settled : NOW;
    }
}
