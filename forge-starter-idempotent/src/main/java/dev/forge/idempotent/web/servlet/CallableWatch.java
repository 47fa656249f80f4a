package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.web.RequestView;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;

/** Ends a call when its {@code Callable} ends, even after the request has, and frees its key if it never starts. */
final class CallableWatch implements CallableProcessingInterceptor {

    private final RequestView request;
    private final Completion completion;
    private final Function<@Nullable Object, CompletableFuture<?>> ending;
    private final AtomicBoolean decided = new AtomicBoolean();
    private @Nullable RequestView outer;

    CallableWatch(RequestView request, Completion completion, Function<@Nullable Object, CompletableFuture<?>> ending) {
        this.request = request;
        this.completion = completion;
        this.ending = ending;
    }

    @Override
    public <T> void preProcess(NativeWebRequest unused, Callable<T> task) {
        if (!decided.compareAndSet(false, true)) {
            throw new CancellationException("The request ended before its task began");
        }
        outer = RequestView.swap(request);
    }

    @Override
    public <T> void postProcess(NativeWebRequest unused, Callable<T> task, @Nullable Object outcome) {
        RequestView.swap(outer);
        Futures.await(ending.apply(outcome));
        if (outcome instanceof Throwable failure
                && completion.call().forCaller(failure) instanceof IdempotentException refusal
                && !refusal.equals(failure)) {
            // Spring takes what an interceptor throws for the outcome.
            throw refusal;
        }
    }

    @Override
    public <T> void afterCompletion(NativeWebRequest unused, Callable<T> task) {
        if (decided.compareAndSet(false, true)) {
            Futures.await(completion.fail());
        }
    }
}
