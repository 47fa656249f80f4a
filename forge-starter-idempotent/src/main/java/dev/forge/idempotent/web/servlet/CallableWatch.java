package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.call.Execution;
import dev.forge.idempotent.store.Futures;
import dev.forge.idempotent.web.Incoming;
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

    private final Incoming request;
    private final Execution execution;
    private final Function<@Nullable Object, CompletableFuture<?>> ending;
    private final AtomicBoolean decided = new AtomicBoolean();
    private @Nullable Incoming outer;

    CallableWatch(Incoming request, Execution execution, Function<@Nullable Object, CompletableFuture<?>> ending) {
        this.request = request;
        this.execution = execution;
        this.ending = ending;
    }

    @Override
    public <T> void preProcess(NativeWebRequest unused, Callable<T> task) {
        if (!decided.compareAndSet(false, true)) {
            throw new CancellationException("The request ended before its task began");
        }
        outer = Incoming.swap(request);
    }

    @Override
    public <T> void postProcess(NativeWebRequest unused, Callable<T> task, @Nullable Object outcome) {
        Incoming.swap(outer);
        Futures.await(ending.apply(outcome));
    }

    @Override
    public <T> void afterCompletion(NativeWebRequest unused, Callable<T> task) {
        if (decided.compareAndSet(false, true)) {
            Futures.await(execution.fail());
        }
    }
}
