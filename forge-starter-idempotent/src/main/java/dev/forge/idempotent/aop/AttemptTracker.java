package dev.forge.idempotent.aop;

import dev.forge.idempotent.call.Execution;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.spi.Stage;
import dev.forge.idempotent.support.Futures;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What the method itself did in one call, when advice inside the guard can run it again or answer in its place. A
 * fallback's value is not the call's result, and a retry does not run the method once it may have had its effect.
 *
 * <p>The key is claimed outside such advice. Inside it, duplicates would open a circuit breaker and be given its
 * fallback, and a retry on another thread would not know the request that has the key.
 */
final class AttemptTracker {

    private static final String ATTEMPTS = AttemptTracker.class.getName();
    private final Execution completion;
    private boolean running;
    private boolean attempted;
    private boolean succeeded;
    private boolean kept;
    private @Nullable Throwable failure;

    private AttemptTracker(Execution completion) {
        this.completion = completion;
    }

    /** Stands directly inside the guard. */
    static @Nullable Object aroundAll(MethodInvocation invocation) throws Throwable {
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        AttemptTracker attempts = call.getUserAttribute(InnerAdvice.COMPLETION) instanceof Execution completion
                ? new AttemptTracker(completion)
                : null;
        call.setUserAttribute(ATTEMPTS, attempts);
        return attempts == null ? call.proceed() : attempts.all(call);
    }

    /** Stands inside all the advice in question. */
    static @Nullable Object aroundEach(MethodInvocation invocation) throws Throwable {
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        return call.getUserAttribute(ATTEMPTS) instanceof AttemptTracker attempts ? attempts.one(call) : call.proceed();
    }

    /** Stands directly outside the transaction. */
    static @Nullable Object aroundCommit(MethodInvocation invocation) throws Throwable {
        try {
            return invocation.proceed();
        } catch (Throwable thrown) {
            if (((ProxyMethodInvocation) invocation).getUserAttribute(ATTEMPTS) instanceof AttemptTracker attempts) {
                attempts.transactionThrew(thrown);
            }
            throw thrown;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The guard follows the future that is returned.
    private @Nullable Object all(ProxyMethodInvocation invocation) throws Throwable {
        Object value;
        try {
            value = invocation.proceed();
        } catch (Throwable thrown) {
            Futures.await(end(false));
            throw thrown;
        }
        if (returnsFuture(invocation.getMethod()) && value instanceof CompletionStage<?> stage) {
            return stage.handle((result, thrown) -> end(thrown == null))
                    .thenCompose(ended -> ended.thenCompose(done -> stage))
                    .toCompletableFuture();
        }
        if (value != null && invocation.getUserAttribute(InnerAdvice.RETURN_TYPE) instanceof ReturnType type) {
            return Reactive.all(this, type, value);
        }
        Futures.await(end(true));
        return value;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The advice outside follows the future that is returned.
    private @Nullable Object one(ProxyMethodInvocation invocation) throws Throwable {
        Method method = invocation.getMethod();
        Throwable earlier = begin();
        if (earlier != null) {
            if (returnsFuture(method)) {
                return CompletableFuture.failedFuture(earlier);
            }
            throw earlier;
        }
        Object value;
        try {
            value = invocation.proceed();
        } catch (Throwable thrown) {
            ended(thrown);
            throw thrown;
        }
        if (returnsFuture(method) && value instanceof CompletionStage<?> stage) {
            CompletableFuture<@Nullable Object> noted = new CompletableFuture<>();
            stage.whenComplete((result, thrown) -> {
                ended(thrown);
                if (thrown == null) {
                    noted.complete(result);
                } else {
                    noted.completeExceptionally(thrown);
                }
            });
            return noted;
        }
        if (value != null && invocation.getUserAttribute(InnerAdvice.RETURN_TYPE) instanceof ReturnType type) {
            awaitSubscriber();
            return Reactive.one(this, type, value);
        }
        ended(null);
        return value;
    }

    private static boolean returnsFuture(Method method) {
        Class<?> type = method.getReturnType();
        return type == CompletableFuture.class || type == CompletionStage.class || type == Future.class;
    }

    /** Returns the exception after which the method must not run again, if there was one. A dry run stops no attempt. */
    private synchronized @Nullable Throwable begin() {
        abandon();
        // A checked exception commits by default, and another attempt would write twice.
        kept |= !succeeded && failure != null && completion.transaction().outcomeAfter(failure) != Stage.Outcome.FAILED;
        if (attempted) {
            attempted = false;
            completion.restart();
        }
        running = !kept || completion.call.isDryRun();
        succeeded = false;
        return running ? null : failure;
    }

    private synchronized void awaitSubscriber() {
        running = false;
    }

    private synchronized void ended(@Nullable Throwable thrown) {
        running = false;
        attempted = true;
        succeeded = thrown == null;
        if (thrown != null && !kept) {
            failure = thrown;
            kept = completion.call.operation.keepsKeyAfter(thrown);
        }
    }

    /** A retry after a commit whose reply was lost would write twice. */
    private synchronized void transactionThrew(Throwable thrown) {
        if (succeeded) {
            ended(thrown);
            kept |= completion.transaction().outcomeAfter(thrown) != Stage.Outcome.FAILED;
        }
    }

    /** A time limiter gives an attempt up from outside. That counts as a timeout of the method, which {@code keepOn} may name. */
    private synchronized void abandon() {
        if (running) {
            ended(new TimeoutException("The method was given up before it ended."));
        }
    }

    /** Ends a call whose method has not succeeded. The first ending counts, so the guard will store nothing. */
    private CompletableFuture<?> end(boolean answered) {
        boolean unknown;
        Throwable last;
        synchronized (this) {
            if (succeeded || !(answered || kept)) {
                return Futures.NOW;
            }
            unknown = running;
            last = failure;
        }
        if (unknown) {
            return completion.keep();
        }
        return last == null ? completion.fail() : completion.threw(last);
    }

    /** A class of its own, so that it is loaded only where Reactor is present. */
    private static final class Reactive {

        static @Nullable Object all(AttemptTracker attempts, ReturnType type, Object value) {
            return change(
                    type,
                    value,
                    source -> source.onErrorResume(
                                    thrown -> end(attempts, false).then(Mono.error(thrown)))
                            .concatWith(end(attempts, true)));
        }

        static @Nullable Object one(AttemptTracker attempts, ReturnType type, Object value) {
            return change(
                    type,
                    value,
                    source -> Flux.defer(() -> {
                        Throwable earlier = attempts.begin();
                        return earlier != null
                                ? Flux.error(earlier)
                                : source.doOnNext(item -> attempts.ended(null))
                                        .doOnComplete(() -> attempts.ended(null))
                                        .doOnError(attempts::ended)
                                        .doOnCancel(attempts::abandon);
                    }));
        }

        private static Mono<Object> end(AttemptTracker attempts, boolean answered) {
            return Mono.fromFuture(() -> attempts.end(answered), true).then(Mono.empty());
        }

        private static @Nullable Object change(ReturnType type, Object value, UnaryOperator<Flux<Object>> operator) {
            if (!(type.toPublisher(value) instanceof Publisher<?> source)) {
                return value;
            }
            Flux<Object> changed = operator.apply(Flux.from(source));
            return type.fromPublisher(type.style() == ReturnType.Style.MONO ? changed.singleOrEmpty() : changed);
        }
    }
}
