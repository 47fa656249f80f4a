package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.support.SpringInternals;
import dev.forge.idempotent.web.Handler;
import dev.forge.idempotent.web.Recording;
import dev.forge.idempotent.web.Recording.Loss;
import dev.forge.idempotent.web.form.FormEntry;
import dev.forge.idempotent.web.form.ServletFlash;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.context.request.async.AsyncWebRequest;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.WebAsyncManager;
import org.springframework.web.context.request.async.WebAsyncUtils;
import org.springframework.web.servlet.ModelAndView;

/** One servlet request's call of its handler. */
@SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for a call whose request has ended.
final class ServletEntry extends FormEntry {

    private static final boolean SHOWS_ASYNC_REQUEST =
            ClassUtils.hasMethod(WebAsyncManager.class, "getAsyncWebRequest");

    private final HttpServletRequest request;
    private final @Nullable HttpServletResponse response;
    private final ServletRequestView incoming;
    private final Recording recording;
    private final @Nullable LaterValue later;
    private final Predicate<@Nullable Object> advised;
    private final boolean endsOnReturn;
    private final Thread requestThread = Thread.currentThread();
    private final Locale locale = LocaleContextHolder.getLocale();
    private volatile boolean requestEnded;
    private @Nullable Object substitute;

    private ServletEntry(
            Handler handler,
            @Nullable LaterValue later,
            ServletRequestAttributes attributes,
            ServletRequestView incoming,
            @Nullable Object[] arguments,
            Recording recording,
            Predicate<@Nullable Object> advised) {
        super(handler, incoming, arguments, recording);
        this.advised = advised;
        this.request = attributes.getRequest();
        this.response = attributes.getResponse();
        this.incoming = incoming;
        this.recording = recording;
        this.later = later;
        this.endsOnReturn = endsOnReturn(handler, later);
    }

    static ServletEntry of(
            Handler handler,
            @Nullable LaterValue later,
            ServletRequestAttributes attributes,
            @Nullable Object[] arguments,
            Predicate<@Nullable Object> advised) {
        HttpServletRequest request = attributes.getRequest();
        ServletRequestView live = new ServletRequestView(request, handler.ignoredParameters()).forGuard();
        ServletRequestView incoming = endsOnReturn(handler, later) ? live : live.lasting();
        HeldServletResponse held = HeldServletResponse.of(request);
        Recording recording = held == null ? new Recording() : held.recording();
        if (held == null) {
            // There is no filter, as in a MockMvc test without any.
            recording.giveUp(Loss.NOT_RENDERED);
        }
        ServletEntry entry = new ServletEntry(handler, later, attributes, incoming, arguments, recording, advised);
        entry.watchRequest();
        return entry;
    }

    private static boolean endsOnReturn(Handler handler, @Nullable LaterValue later) {
        return later == null && handler.method().style() == ReturnType.Style.VALUE;
    }

    /** Comes before Spring's own handlers, so what they render is never taken for the call's result. */
    private void watchRequest() {
        WebAsyncManager manager = WebAsyncUtils.getAsyncManager(request);
        AsyncWebRequest async = SHOWS_ASYNC_REQUEST
                ? manager.getAsyncWebRequest()
                : (AsyncWebRequest) SpringInternals.asyncWebRequest(manager);
        if (async != null) {
            async.addTimeoutHandler(this::endRequest);
            async.addErrorHandler(failure -> endRequest());
            async.addCompletionHandler(this::endRequest);
        }
    }

    private void endRequest() {
        requestEnded = true;
        recording.giveUp(Loss.NOT_RENDERED);
    }

    /** Unguarded, the method would have run on the request's thread. */
    @Override
    public @Nullable Object around(Invocation method) throws Throwable {
        if (requestThread.equals(Thread.currentThread()) || requestEnded) {
            return super.around(method);
        }
        RequestAttributes outer = RequestContextHolder.getRequestAttributes();
        LocaleContext outerLocale = LocaleContextHolder.getLocaleContext();
        RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(request, response));
        LocaleContextHolder.setLocale(locale);
        try {
            return super.around(method);
        } finally {
            RequestContextHolder.setRequestAttributes(outer);
            LocaleContextHolder.setLocaleContext(outerLocale);
        }
    }

    @Override
    protected @Nullable ServletFlash flash() {
        return response == null || requestEnded ? null : new ServletFlash(request, response);
    }

    @Override
    protected boolean isAdvised(@Nullable Object value) {
        return advised.test(value);
    }

    @Override
    protected int status(@Nullable Object value) {
        if (value instanceof ModelAndView view && view.getStatus() != null) {
            return view.getStatus().value();
        }
        return response == null || requestEnded ? 0 : response.getStatus();
    }

    @Override
    public CompletableFuture<?> returned(Completion completion, @Nullable Object value) {
        LaterValue kind = LaterValue.ofValue(value);
        if (kind == null || value == null || !(endsOnReturn || later != null)) {
            if (endsOnReturn && request.isAsyncStarted()) {
                recording.giveUp(Loss.STREAMED);
            }
            return super.returned(completion, value);
        }
        completion.goesOn();
        Function<@Nullable Object, CompletableFuture<?>> ending = outcome ->
                outcome instanceof Throwable failure ? completion.threw(failure) : super.returned(completion, outcome);
        if (value instanceof DeferredResult<?> deferred) {
            substitute = LaterValue.follow(deferred, completion, ending);
        } else {
            WebAsyncUtils.getAsyncManager(request)
                    .registerCallableInterceptor(this, new CallableWatch(incoming.lasting(), completion, ending));
        }
        return Futures.NOW;
    }

    @Override
    public @Nullable Object replay(Call call, Result result) {
        Object value = super.replay(call, result);
        return later == null ? value : later.holding(value);
    }

    /** What Spring is given for the value that the guarded call returned. */
    @Nullable
    Object forSpring(@Nullable Object value) {
        return substitute != null ? substitute : value;
    }
}
