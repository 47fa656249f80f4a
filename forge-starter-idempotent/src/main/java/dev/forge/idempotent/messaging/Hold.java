package dev.forge.idempotent.messaging;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.call.Call;
import dev.forge.idempotent.engine.Verdict;
import dev.forge.idempotent.store.Futures;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Keeps a message on its consumer's thread, until its key can be decided, the time is up or the container stops. */
final class Hold {

    private static final long GLANCE_MILLIS = 20;
    private static final Duration ASK_AGAIN = Duration.ofMillis(100);

    /** Even with no {@code waitFor}, a message that is given back must not come again at once. */
    private static final Duration LEAST = Duration.ofMillis(250);

    private final Delivery delivery;
    private final long deadline;

    Hold(Delivery delivery, Duration patience) {
        this.delivery = delivery;
        this.deadline = System.nanoTime() + Math.max(patience.toNanos(), LEAST.toNanos());
    }

    static boolean isBusy(Verdict verdict) {
        return verdict instanceof Verdict.Waiting
                || (verdict instanceof Verdict.Refused refused
                        && refused.error().isTransient());
    }

    /** The verdict as it stands, which ends a wait. */
    static Verdict cutShort(Verdict verdict) {
        if (verdict instanceof Verdict.Waiting waiting) {
            waiting.later().complete(new Verdict.Refused(ErrorCode.IN_PROGRESS));
            return Futures.await(waiting.later());
        }
        return verdict;
    }

    /** The call's last verdict, which is never a wait. */
    Verdict decide(Call call, Verdict first) {
        Verdict verdict = first;
        while (isBusy(verdict) && !isOver()) {
            if (verdict instanceof Verdict.Waiting waiting) {
                await(waiting.later());
                verdict = cutShort(verdict);
            } else {
                await(new CompletableFuture<Boolean>()
                        .completeOnTimeout(true, ASK_AGAIN.toMillis(), TimeUnit.MILLISECONDS));
                verdict = isOver() ? verdict : Futures.await(call.claim());
            }
        }
        return cutShort(verdict);
    }

    void sitOut() {
        await(new CompletableFuture<>());
    }

    private void await(CompletableFuture<?> event) {
        long started = System.nanoTime();
        while (!event.isDone() && !isOver()) {
            try {
                event.get(GLANCE_MILLIS, TimeUnit.MILLISECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } catch (ExecutionException | TimeoutException e) {
                // The loop looks again, and its caller reads the outcome.
            }
        }
        delivery.heldFor(System.nanoTime() - started);
    }

    private boolean isOver() {
        return System.nanoTime() - deadline >= 0
                || delivery.isStopping()
                || Thread.currentThread().isInterrupted();
    }
}
