package dev.forge.idempotent.call;

import dev.forge.idempotent.caller.ThreadContext;
import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.support.EventLoops;
import dev.forge.idempotent.support.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A call whose work ends after its method has returned a stage. The caller gets a future of ours, so cancelling it stops
 * a wait but never the recording of work that has started. Only in a dry run does it cancel the work.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every path ends in the answer.
public final class FutureCall {

    private final GuardedCall call;
    private final Invocation body;
    private final Executor resume;
    private final CompletableFuture<@Nullable Object> answer = new CompletableFuture<>();

    private FutureCall(GuardedCall call, Invocation body, Executor resume) {
        this.call = call;
        this.body = body;
        this.resume = resume;
        answer.exceptionally(unanswered -> {
            call.lineage.giveBackPlace();
            return null;
        });
    }

    /**
     * Starts the method on this thread, where its transaction, user and tenant are, which takes one round trip. On an
     * event loop, or after waiting for another call, it starts on the executor.
     */
    public static CompletableFuture<@Nullable Object> run(GuardedCall call, Invocation body) throws Throwable {
        FutureCall future = new FutureCall(call, body, ThreadContext.carrying(call.calls.executor()));
        CompletableFuture<ClaimResult> claimed = call.claim.ask(true);
        ClaimResult result =
                EventLoops.isCurrent() ? null : call.calls.engine().await(claimed.exceptionally(failure -> null));
        if (result == null || result instanceof ClaimResult.Waiting) {
            call.leaveThread();
            future.after(claimed, call.calls.carryingContext(call.calls.executor()));
        } else {
            future.carryOut(call.decide(result), true);
        }
        return future.answer;
    }

    /** Never blocks. The method starts, and the answer arrives, on the given executor. */
    static CompletableFuture<@Nullable Object> runOn(Executor resume, GuardedCall call, Invocation body) {
        // The next step begins on the thread of this answer, and must find the same caller after a run as after a
        // replay.
        FutureCall future = new FutureCall(call, body, call.calls.carryingContext(resume));
        future.after(call.claim.ask(true), call.calls.carryingContext(resume));
        return future.answer;
    }

    private void after(CompletableFuture<ClaimResult> claimed, Executor start) {
        claimed.whenComplete((given, failure) -> {
            if (given instanceof ClaimResult.Waiting waiting) {
                answer.whenComplete((value, cancelled) -> waiting.later().cancel(false));
                after(waiting.later(), start);
            } else {
                start.execute(() -> decide(claimed));
            }
        });
    }

    private void decide(CompletableFuture<ClaimResult> claimed) {
        try {
            if (answer.isDone()) {
                call.claim.abandon(claimed);
            } else {
                carryOut(call.decide(Futures.await(claimed)), false);
            }
        } catch (Throwable failure) {
            answer.completeExceptionally(failure);
        }
    }

    /** {@code blocking} says that this is the caller's own thread, and may wait. */
    private void carryOut(Decision decision, boolean blocking) throws Throwable {
        if (decision instanceof Decision.Run run) {
            execute(run.completion(), blocking);
            return;
        }
        try {
            Futures.relay(stageOf(call.withoutKey(decision, body, CompletableFuture::completedFuture)), answer);
        } catch (Throwable failure) {
            answer.completeExceptionally(failure);
        }
    }

    private void execute(Completion completion, boolean blocking) throws Throwable {
        Object stage;
        try {
            stage = completion.invoke(body);
        } catch (Throwable failure) {
            CompletableFuture<?> settled = completion.threw(failure);
            if (EventLoops.isCurrent()) {
                deliver(settled, false, () -> answer.completeExceptionally(call.forCaller(failure)));
                return;
            }
            Futures.await(settled);
            throw call.forCaller(failure);
        }
        if (call.isDryRun() && stage instanceof Future<?> own) {
            // With no guard, the caller would be holding this future.
            answer.whenComplete((value, failure) -> {
                if (answer.isCancelled()) {
                    own.cancel(own instanceof CompletionStage);
                }
            });
        }
        CompletionStage<?> work = stageOf(stage);
        boolean ended = work.getClass() == CompletableFuture.class && ((Future<?>) work).isDone();
        work.whenComplete((value, thrown) -> {
            Throwable failure = thrown == null ? null : Futures.cause(thrown);
            CompletableFuture<?> settled = failure == null ? completion.returned(value) : completion.threw(failure);
            if (ended && blocking) {
                // The future had ended when the method returned, so the caller waits as it does for a blocking method.
                Futures.await(settled);
            }
            // A future that ends later does so on the application's thread, which the caller's continuation must not
            // block.
            deliver(
                    settled,
                    ended && settled.isDone(),
                    failure == null
                            ? () -> answer.complete(completion.answer(value))
                            : () -> answer.completeExceptionally(call.forCaller(failure)));
        });
    }

    private void deliver(CompletableFuture<?> settled, boolean here, Runnable delivery) {
        (here ? settled.thenRun(delivery) : settled.thenRunAsync(delivery, resume)).exceptionally(failure -> {
            answer.completeExceptionally(Futures.cause(failure));
            return null;
        });
    }

    private CompletionStage<?> stageOf(@Nullable Object stage) {
        if (stage instanceof Future<?> plain && !(stage instanceof CompletionStage)) {
            return Futures.polled(plain, call.calls.executor());
        }
        return stage == null ? CompletableFuture.completedFuture(null) : (CompletionStage<?>) stage;
    }
}
