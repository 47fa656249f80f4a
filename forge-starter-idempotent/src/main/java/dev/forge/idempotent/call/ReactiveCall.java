package dev.forge.idempotent.call;

import dev.forge.idempotent.call.transaction.TransactionTracker;
import dev.forge.idempotent.call.transaction.UncommittedCalls;
import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.Stage;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.EventLoops;
import dev.forge.idempotent.support.Relay;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** A call that returns a publisher. Each subscription claims the key, and only the winner's calls the method. */
@SuppressWarnings("FutureReturnValueIgnored") // One is a body's value, and nobody waits for a discarded claim.
public final class ReactiveCall {

    private ReactiveCall() {}

    /**
     * A method that has started goes on when its subscriber cancels, so that a retry finds it done and not half done. Work
     * in the subscriber's transaction is the exception: what it wrote after the rollback would commit alone.
     */
    public static Mono<Object> mono(GuardedCall given, Invocation body) {
        given.leaveThread();
        return Mono.deferContextual(context -> {
            GuardedCall call = childOf(context, given);
            if (transactionIn(context) == null) {
                return answer(call, () -> work(body, context).toFuture());
            }
            CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
            Invocation subscription = () -> until(cancelled, call, work(body, context));
            // "then" lets the subscriber connect first, or the work could miss its cancellation.
            return Mono.empty()
                    .then(Mono.defer(() -> answer(call, subscription)))
                    .doOnCancel(() -> cancelled.complete(true));
        });
    }

    private static Mono<Object> answer(GuardedCall call, Invocation subscription) {
        if (!holdsBlockingTransaction()) {
            return Mono.fromFuture(
                    FutureCall.runOn(EventLoops.likeThisThread(call.calls.executor()), call, subscription));
        }
        try {
            return Mono.fromFuture(FutureCall.run(call, subscription));
        } catch (Throwable failure) {
            return Mono.error(failure);
        }
    }

    private static Mono<Object> work(Invocation body, ContextView context) throws Throwable {
        Completion completion = Completion.innermost();
        return Relay.within(Execution.IN_OPERATORS, completion, Mono.from(publisher(body.run())))
                .contextWrite(contextOf(context, completion));
    }

    /** Cancels the work with its subscriber. The future then never ends, and the call ends with its transaction. */
    private static CompletableFuture<?> until(CompletableFuture<?> cancelled, GuardedCall call, Mono<Object> work) {
        Completion current = Completion.innermost();
        Disposable.Swap subscription = Disposables.swap();
        AtomicBoolean over = new AtomicBoolean();
        cancelled.thenRun(() -> {
            subscription.dispose();
            if (!over.get() && current instanceof Execution running && running.call.equals(call)) {
                running.cancelled();
            }
        });
        return (cancelled.isDone() ? Mono.never() : work)
                .doOnSubscribe(started -> subscription.update(started::cancel))
                .doOnTerminate(() -> over.set(true))
                .toFuture();
    }

    /** A stream is guarded but not replayed. A subscriber who cancels has had part of it, so that is done too. */
    public static Flux<Object> flux(GuardedCall given, Invocation body) {
        given.leaveThread();
        return Flux.deferContextual(context -> {
            GuardedCall call = childOf(context, given);
            Executor resume = EventLoops.likeThisThread(call.calls.executor());
            CompletableFuture<ClaimResult> claimed = claim(call, resume);
            AtomicBoolean taken = new AtomicBoolean();
            return Mono.fromFuture(claimed, true)
                    .doOnCancel(() -> {
                        if (!taken.getAndSet(true)) {
                            call.claim.abandon(claimed);
                        }
                    })
                    .filter(result -> !taken.getAndSet(true))
                    .map(call::decide)
                    .flatMapMany(decision -> decision instanceof Decision.Run run
                            ? guarded(run.completion(), body, context, resume).onErrorMap(call::forCaller)
                            : started(() -> call.withoutKey(withoutItems(decision), body, Mono::justOrEmpty)));
        });
    }

    /** A stream's items are not stored, so its retry must not be given an empty stream as if that were its result. */
    private static Decision withoutItems(Decision decision) {
        return decision instanceof Decision.Replay replay && replay.result().kind() == Result.Kind.NULL
                ? new Decision.Replay(Result.NONE)
                : decision;
    }

    /** The future ends on the thread on which the method is to start. */
    private static CompletableFuture<ClaimResult> claim(GuardedCall call, Executor resume) {
        CompletableFuture<ClaimResult> claimed = call.claim.ask(false);
        if (!holdsBlockingTransaction()) {
            return claimed.whenCompleteAsync((result, failure) -> {}, call.calls.carryingContext(resume));
        }
        call.calls.engine().await(claimed.exceptionally(failure -> null));
        return claimed;
    }

    /** If so, the method must start on this thread, or its JDBC work would run outside that transaction. */
    private static boolean holdsBlockingTransaction() {
        return TransactionTracker.isAnyOpenOnThisThread() && !EventLoops.isCurrent();
    }

    private static Flux<Object> guarded(Completion completion, Invocation body, ContextView context, Executor resume) {
        return Flux.usingWhen(
                        Mono.just(completion),
                        running -> Relay.within(Execution.IN_OPERATORS, running, started(() -> running.invoke(body))),
                        running -> after(running.returned(null), resume),
                        (running, failure) -> after(running.threw(failure), resume),
                        running -> after(running.returned(null), resume))
                .contextWrite(contextOf(context, completion));
    }

    private static Flux<Object> started(Invocation body) {
        try {
            return Flux.from(publisher(body.run()));
        } catch (Throwable failure) {
            return Flux.error(failure);
        }
    }

    private static Mono<Void> after(CompletableFuture<?> settled, Executor resume) {
        return settled.isDone() ? Mono.empty() : Mono.fromFuture(settled.thenRunAsync(() -> {}, resume), true);
    }

    public static Object error(Throwable refusal, boolean single) {
        return single ? Mono.error(refusal) : Flux.error(refusal);
    }

    /** Follows the publisher that a method has returned, and its reactive transaction, as {@link TransactionTracker#watch} does. */
    public static @Nullable Object watch(@Nullable Object returned, Execution completion) {
        if (!(returned instanceof Publisher<?> publisher)) {
            return returned;
        }
        TransactionTracker work = completion.transaction();
        Executor pool = completion.call.calls.executor();
        work.goesOn();
        if (publisher instanceof Mono<?> mono) {
            return Mono.deferContextual(context -> {
                follow(context, work, pool);
                return mono.doOnSuccess(work::yielded);
            });
        }
        return Flux.deferContextual(context -> {
            follow(context, work, pool);
            return Flux.from(publisher).doOnComplete(() -> work.yielded(null));
        });
    }

    private static @Nullable TransactionSynchronizationManager transactionIn(ContextView context) {
        if (!context.hasKey(TransactionContext.class)) {
            return null;
        }
        var transaction = new TransactionSynchronizationManager(context.get(TransactionContext.class));
        return transaction.isSynchronizationActive() && transaction.isActualTransactionActive() ? transaction : null;
    }

    private static void follow(ContextView context, TransactionTracker work, Executor pool) {
        TransactionSynchronizationManager transaction = transactionIn(context);
        if (transaction != null) {
            Stage stage = work.opened(null, transaction.isCurrentTransactionReadOnly());
            TransactionSynchronization ending = new TransactionSynchronization() {
                @Override
                public Mono<Void> beforeCommit(boolean readOnly) {
                    return Mono.fromRunnable(work::commitBegins);
                }

                @Override
                public Mono<Void> afterCompletion(int status) {
                    return Mono.defer(() -> {
                        CompletableFuture<?> settled = work.closed(stage, TransactionTracker.outcomeOf(status));
                        return after(settled, EventLoops.likeThisThread(pool));
                    });
                }
            };
            synchronized (lockOf(context)) {
                transaction.registerSynchronization(ending);
            }
        }
    }

    private static ContextView contextOf(ContextView outer, @Nullable Completion completion) {
        return completion == null ? outer : Context.of(outer).put(Completion.class, completion);
    }

    private static GuardedCall childOf(ContextView context, GuardedCall given) {
        GuardedCall call = given.again(context.getOrDefault(Completion.class, null));
        TransactionSynchronizationManager transaction = transactionIn(context);
        if (transaction != null) {
            synchronized (lockOf(context)) {
                if (!transaction.hasResource(UncommittedCalls.class)) {
                    transaction.bindResource(UncommittedCalls.class, new UncommittedCalls());
                }
                call.uncommitted = (UncommittedCalls) transaction.getResource(UncommittedCalls.class);
            }
        }
        return call;
    }

    /** Spring's state of a transaction is not thread-safe, and calls that share one start on several of our threads. */
    private static Object lockOf(ContextView context) {
        return context.get(TransactionContext.class);
    }

    @SuppressWarnings("unchecked") // Publishers are only read from.
    private static Publisher<Object> publisher(@Nullable Object returned) {
        return returned == null ? Mono.empty() : (Publisher<Object>) returned;
    }
}
