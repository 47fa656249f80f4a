package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.web.Handler;
import dev.forge.idempotent.web.form.FormEntry;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.reactive.result.view.Rendering;
import reactor.core.publisher.Mono;

/** One request to a guarded handler. */
final class GuardedExchange {

    private final Handler handler;
    private final HeldReactiveResponse response;
    private final Predicate<Throwable> isOurs;
    private volatile @Nullable Throwable setAside;

    /** {@code isOurs} tells the failures that the application's exception handlers are not to see. */
    GuardedExchange(Handler handler, HeldReactiveResponse response, Predicate<Throwable> isOurs) {
        this.handler = handler;
        this.response = response;
        this.isOurs = isOurs;
    }

    Handler handler() {
        return handler;
    }

    HeldReactiveResponse response() {
        return response;
    }

    /** Keeps a replay or a refusal back where Spring would hand it straight to the exception handlers. */
    boolean setAside(Throwable failure) {
        if (response.recording().replay() != null || isOurs.test(failure)) {
            setAside = failure;
        }
        return setAside != null;
    }

    /** Fails with what was set aside, or else goes on. */
    <T> Mono<T> unlessSetAside(Supplier<Mono<T>> next) {
        return Mono.defer(() -> {
            Throwable failure = setAside;
            return failure == null ? next.get() : Mono.error(failure);
        });
    }

    EntryPoint entry(ReactiveRequestView request, @Nullable Object[] arguments) {
        return new FormEntry(handler, request, arguments, response.recording()) {
            @Override
            protected int status(@Nullable Object value) {
                HttpStatusCode status = value instanceof Rendering view && view.status() != null
                        ? view.status()
                        : response.getStatusCode();
                return status == null ? 0 : status.value();
            }

            @Override
            public Locale locale() {
                return request.locale();
            }
        };
    }
}
