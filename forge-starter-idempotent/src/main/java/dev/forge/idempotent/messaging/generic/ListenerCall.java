package dev.forge.idempotent.messaging.generic;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.caller.CarriedCaller;
import dev.forge.idempotent.messaging.PayloadParameter;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration.Guard;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.spi.SetUpFault;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.retry.Retry;

/** One delivery to a listener, which stays in the call until its key is free or finished. */
final class ListenerCall implements EntryPoint {

    private static final Log log = LogFactory.getLog(ListenerCall.class);
    private static final Duration PAUSE = Duration.ofMillis(100);
    private static final Duration NESTED_PAUSE = Duration.ofSeconds(1);
    private final GuardedMethod method;
    private final ListenerKind kind;
    private final PayloadParameter payload;
    private final MethodInvocation invocation;
    private final long deadline;
    private final CompletableFuture<Boolean> stopped;
    private final CarriedCaller publisher = CarriedCaller.currentOrJob();

    /**
     * The refusal of the listener's own key. Only that is retried, since after a nested one part of the listener has
     * run.
     */
    private volatile @Nullable IdempotentException ownRefusal;

    ListenerCall(
            GuardedMethod method,
            ListenerKind kind,
            PayloadParameter payload,
            MethodInvocation invocation,
            Duration patience,
            CompletableFuture<Boolean> stopped) {
        this.method = method;
        this.kind = kind;
        this.payload = payload;
        this.invocation = invocation;
        this.deadline = System.nanoTime() + patience.toNanos();
        this.stopped = stopped;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It is the method's value.
    @Nullable
    Object run(Guard next) throws Throwable {
        if (method.style() != ReturnType.Style.VALUE) {
            Object later = start(next);
            if (method.style() == ReturnType.Style.FUTURE) {
                return untilDecided(later, next);
            }
            ReturnType type = method.returnType();
            return type.fromPublisher(Reactive.untilDecided(type.toPublisher(later), this));
        }
        while (true) {
            try {
                return start(next);
            } catch (RuntimeException failure) {
                if (holdsFor(failure)) {
                    Futures.awaitWhile(stopped, patience());
                } else if (wouldBeDropped(failure)) {
                    // A guarded method that the listener calls is busy.
                    Futures.awaitWhile(Futures.after(NESTED_PAUSE), patience());
                    if (patience().getAsBoolean() && !Thread.currentThread().isInterrupted()) {
                        continue;
                    }
                }
                throw failure;
            }
        }
    }

    private boolean wouldBeDropped(Throwable failure) {
        return kind == ListenerKind.DROPPED_MESSAGE
                && Futures.causes(failure).anyMatch(IdempotentException.class::isInstance);
    }

    private @Nullable Object start(Guard next) throws Throwable {
        return as(keyMaker(), () -> next.invoke(invocation, this));
    }

    /**
     * The caller that the listener's key is made for. As a job it matches every caller. Otherwise a listener on a
     * pool's thread would count as a call that has lost its user.
     */
    private CarriedCaller keyMaker() {
        return method.annotation().scope() == Scope.CALLER ? publisher : CarriedCaller.JOB;
    }

    /** The guarded methods that it calls still work for the user whose request published the event. */
    @Override
    public @Nullable Object around(Invocation listener) throws Throwable {
        return as(publisher, listener);
    }

    private static @Nullable Object as(CarriedCaller caller, Invocation body) throws Throwable {
        CarriedCaller outer = CarriedCaller.swap(caller);
        try {
            return body.run();
        } finally {
            CarriedCaller.swap(outer);
        }
    }

    private CompletableFuture<@Nullable Object> untilDecided(@Nullable Object attempt, Guard next) {
        return ((CompletableFuture<?>) Objects.requireNonNull(attempt))
                .<@Nullable Object>thenApply(value -> value)
                .exceptionallyCompose(failure -> turnAfter(failure)
                        .thenComposeAsync(
                                turn -> untilDecided(Invocation.unchecked(() -> start(next)), next),
                                Futures.threadEach("listener")));
    }

    /** Ends when it is time to ask for the key again, or fails with a failure that the container should see. */
    @SuppressWarnings("ReferenceEquality") // The very exception.
    private CompletableFuture<Boolean> turnAfter(Throwable thrown) {
        Throwable failure = Futures.cause(thrown);
        if (failure == ownRefusal && patience().getAsBoolean()) {
            return Futures.after(PAUSE);
        }
        CompletableFuture<Boolean> failed = CompletableFuture.failedFuture(failure);
        return holdsFor(failure) ? stopped.thenCompose(ended -> failed) : failed;
    }

    /**
     * Whether to hold the message until shutdown. A mistake in the application would fail every message in turn, and so
     * drain the queue. A refusal would lose its message where there is no dead-letter queue.
     */
    private boolean holdsFor(Throwable failure) {
        if (kind.isMessage() && Futures.causes(failure).anyMatch(SetUpFault::is)) {
            log.error(method.label() + " holds its message until the application is corrected", failure);
            return true;
        }
        boolean holds = wouldBeDropped(failure)
                && Futures.causes(failure)
                        .noneMatch(cause -> cause instanceof IdempotentException refusal
                                && refusal.error().isTransient());
        if (holds) {
            log.error(
                    method.label() + " holds a refused message, which its binder could drop. Give the binding a"
                            + " dead-letter queue, and set idempotent.listener.park-refused=false.",
                    failure);
        }
        return holds;
    }

    @Override
    public BooleanSupplier patience() {
        return () -> System.nanoTime() - deadline < 0 && !stopped.isDone();
    }

    /** An event is the same event in whichever request it is published. */
    @Override
    public @Nullable Request request() {
        return method.annotation().scope() == Scope.CALLER ? null : Request.NONE;
    }

    @Override
    public @Nullable Object content(@Nullable Object arguments) {
        return EventContent.of(payload.in(invocation.getArguments()));
    }

    @Override
    public boolean replays() {
        return true;
    }

    @Override
    public Policy policy(Policy declared) {
        // One wait for the whole time. A second one that began in an outage would not know that the key is running
        // elsewhere, so it would fail open and run the listener again.
        return declared.withWaitFor(Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
    }

    @Override
    public @Nullable Object refuse(IdempotentException refusal) {
        if (refusal.error() == ErrorCode.DUPLICATE || refusal.error() == ErrorCode.RESULT_UNAVAILABLE) {
            Class<?> type = method.method().getReturnType();
            if (type == void.class || !type.isPrimitive()) {
                return null;
            }
        }
        ownRefusal = refusal.error().isTransient() ? refusal : null;
        throw refusal;
    }

    /** Apart, so that Reactor is only loaded for a listener that uses it. */
    private static final class Reactive {

        static Object untilDecided(@Nullable Object attempt, ListenerCall call) {
            return Mono.from((Publisher<?>) Objects.requireNonNull(attempt))
                    .retryWhen(Retry.from(signals -> signals.concatMap(signal ->
                            Mono.fromFuture(call.turnAfter(signal.failure())).publishOn(Schedulers.boundedElastic()))));
        }
    }
}
