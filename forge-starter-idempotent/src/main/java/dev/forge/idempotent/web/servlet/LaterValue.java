package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.support.SpringInternals.DeferredSetting;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.WebAsyncTask;

/** The return types that Spring MVC alone knows as the promise of a value. */
enum LaterValue {
    CALLABLE(Callable.class),
    TASK(WebAsyncTask.class),
    DEFERRED(DeferredResult.class);

    private static final List<LaterValue> ALL = List.of(values());

    private final Class<?> type;

    LaterValue(Class<?> type) {
        this.type = type;
    }

    static @Nullable LaterValue of(GuardedMethod method) {
        Class<?> declared = method.method().getReturnType();
        LaterValue kind = ofType(declared);
        if (kind != null && kind.type != declared) {
            throw new IllegalArgumentException("its result cannot be followed through a subclass of "
                    + kind.type.getSimpleName() + ". Declare that type itself as the return type.");
        }
        if (declared.isAssignableFrom(DeferredResult.class)) {
            checkSettings(method);
        }
        return kind;
    }

    /** A renamed field must fail the start, and not a request whose work has begun. */
    private static void checkSettings(GuardedMethod method) {
        if (method.isEnabled()) {
            Stream.of(DeferredSetting.values()).forEach(setting -> setting.of(new DeferredResult<>()));
        }
    }

    static @Nullable LaterValue ofValue(@Nullable Object value) {
        return value == null ? null : ofType(value.getClass());
    }

    private static @Nullable LaterValue ofType(Class<?> given) {
        for (LaterValue kind : ALL) {
            if (kind.type.isAssignableFrom(given)) {
                return kind;
            }
        }
        return null;
    }

    Type valueType(GuardedMethod method) {
        return method.resultType() instanceof ParameterizedType generic
                ? generic.getActualTypeArguments()[0]
                : Object.class;
    }

    Object holding(@Nullable Object value) {
        Callable<@Nullable Object> callable = () -> value;
        return switch (this) {
            case CALLABLE -> callable;
            case TASK -> new WebAsyncTask<>(callable);
            case DEFERRED -> {
                DeferredResult<@Nullable Object> deferred = new DeferredResult<>();
                deferred.setResult(value);
                yield deferred;
            }
        };
    }

    /**
     * Gives Spring a stand-in, because it closes a result when the request times out, and what the work then sets would
     * be lost. The settings that the stand-in must take over have no accessors.
     */
    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"})
    static DeferredResult<Object> follow(
            DeferredResult<?> own, Completion completion, Function<@Nullable Object, CompletableFuture<?>> ending) {
        DeferredResult<Object> standIn = new DeferredResult<>((Long) DeferredSetting.TIMEOUT.of(own), (Supplier<?>)
                Objects.requireNonNull(DeferredSetting.TIMEOUT_RESULT.of(own)));
        AtomicReference<@Nullable Thread> givingUp = new AtomicReference<>();
        Consumer<Runnable> giveUp = callback -> {
            givingUp.set(Thread.currentThread());
            try {
                callback.run();
            } finally {
                givingUp.set(null);
            }
        };
        if (DeferredSetting.ON_TIMEOUT.of(own) instanceof Runnable callback) {
            standIn.onTimeout(() -> giveUp.accept(callback));
        }
        if (DeferredSetting.ON_ERROR.of(own) instanceof Consumer<?> callback) {
            standIn.onError(failure -> giveUp.accept(() -> ((Consumer<Throwable>) callback).accept(failure)));
        }
        if (DeferredSetting.ON_COMPLETION.of(own) instanceof Runnable callback) {
            standIn.onCompletion(callback);
        }
        own.setResultHandler(outcome -> {
            if (givingUp.get() == Thread.currentThread()) {
                // The application has closed the result itself, so nobody will learn how the work ends.
                Futures.await(completion.keep());
                standIn.setErrorResult(outcome);
            } else {
                Object answer =
                        outcome instanceof Throwable failure ? completion.call().forCaller(failure) : outcome;
                ending.apply(outcome).thenRun(() -> standIn.setErrorResult(answer));
            }
        });
        return standIn;
    }
}
