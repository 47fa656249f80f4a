package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.caller.CarriedCaller;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.ValueView.Content;
import dev.forge.idempotent.web.RequestView;
import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.codec.multipart.FilePart;
import org.springframework.http.codec.multipart.Part;
import org.springframework.util.PatternMatchUtils;
import reactor.core.scheduler.Schedulers;

/** What the keys need to know of WebFlux. */
final class ReactiveRequestSource implements Request.Source {

    /** The threads that a request's work moves to. */
    private static final String[] WORKERS = {"*oundedElastic-*", "DefaultDispatcher-worker-*"};

    /** Such calls would otherwise have one caller, so two users who ask for the same would share a run and its result. */
    static final Request LOST = new Request() {
        @Override
        public @Nullable Object target() {
            return null;
        }

        @Override
        public String address() {
            throw ClientKey.explained(
                    ErrorCode.KEY_INVALID,
                    "A guarded call on a WebFlux thread cannot tell who its caller is."
                            + " Make the method return a Mono and subscribe to it within the request, call it inside"
                            + " RequestWork.fromCallable, or set scope to SHARED if the caller does not matter.");
        }
    };

    @Override
    public @Nullable Request lasting() {
        return RequestView.current();
    }

    /** The request that was carried to this thread; none for a listener or a job. */
    @Override
    public @Nullable Request current() {
        return ofThread();
    }

    static @Nullable Request ofThread() {
        Request carried = RequestView.current() != null ? RequestView.current() : CarriedCaller.currentRequest();
        if (carried != null || Completion.innermost() != null) {
            return carried;
        }
        CarriedCaller caller = CarriedCaller.current();
        boolean mayServeRequest = Schedulers.isInNonBlockingThread()
                || PatternMatchUtils.simpleMatch(WORKERS, Thread.currentThread().getName());
        return mayServeRequest && (caller == null || !caller.needsNoRequest()) ? LOST : null;
    }

    /** Uploads count by name and content. */
    static @Nullable Function<Object, @Nullable Object> viewOfUploads(Class<?> type) {
        if (!Part.class.isAssignableFrom(type)) {
            return null;
        }
        return value -> {
            Part part = (Part) value;
            return Arrays.asList(
                    part instanceof FilePart file ? file.filename() : null, new Content(() -> new PartStream(part)));
        };
    }
}
