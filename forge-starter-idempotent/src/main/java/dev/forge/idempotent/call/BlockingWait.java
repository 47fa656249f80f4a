package dev.forge.idempotent.call;

import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The wait of a caller that blocks its thread until another call lets go of its key. */
final class BlockingWait {

    private static final Duration ASK_AGAIN = Duration.ofMillis(100);

    private BlockingWait() {}

    /** Blocks for as long as a claim's first result asks and the entry point allows. */
    static Decision forDecision(GuardedCall call, ClaimResult first) {
        BooleanSupplier patience = call.entry.patience();
        Decision decision = call.decide(waitOut(call, first, patience));
        while (patience != null && decision.isBusy() && Futures.awaitWhile(Futures.after(ASK_AGAIN), patience)) {
            decision = call.decide(waitOut(call, call.calls.engine().await(call.claim.ask(true)), patience));
        }
        return decision;
    }

    /** Without the permits, a storm of duplicates of one slow call would take all of a server's threads. */
    private static ClaimResult waitOut(GuardedCall call, ClaimResult result, @Nullable BooleanSupplier patience) {
        if (result instanceof ClaimResult.Waiting waiting) {
            Semaphore permits = call.calls.waiters();
            if (patience != null) {
                Futures.awaitWhile(waiting.later(), patience);
            } else if (permits.tryAcquire()) {
                try {
                    Futures.awaitWhile(waiting.later(), () -> true);
                } finally {
                    permits.release();
                }
            }
        }
        return result;
    }
}
