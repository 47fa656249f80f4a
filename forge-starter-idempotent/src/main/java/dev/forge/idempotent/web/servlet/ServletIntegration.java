package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.spi.Integration.Guard;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.spi.ValueView.Content;
import dev.forge.idempotent.web.Handler;
import dev.forge.idempotent.web.HandlerRegistry;
import dev.forge.idempotent.web.IgnoredParameters;
import dev.forge.idempotent.web.RequestView;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.Part;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.servlet.HandlerMapping;

/** Gives the handler that Spring MVC chose for a request its key, its token and its replay. */
final class ServletIntegration implements Integration, Ordered {

    private final HandlerRegistry handlers;
    private final MvcFramework framework;

    ServletIntegration(HandlerRegistry handlers, MvcFramework framework) {
        this.framework = framework;
        this.handlers = handlers;
    }

    /** The request that this thread serves, for the guarded services that it calls. */
    @Nullable
    RequestView currentRequest() {
        RequestView carried = RequestView.current();
        if (carried != null) {
            return carried;
        }
        ServletRequestAttributes attributes = attributes();
        return attributes == null
                ? null
                : new ServletRequestView(attributes.getRequest(), handlers.ignoredParameters());
    }

    /** Uploads count by name and content. */
    static @Nullable Function<Object, @Nullable Object> viewOfUploads(Class<?> type) {
        if (MultipartFile.class.isAssignableFrom(type)) {
            return value ->
                    Arrays.asList(((MultipartFile) value).getOriginalFilename(), new Content((MultipartFile) value));
        }
        return Part.class.isAssignableFrom(type)
                ? value -> Arrays.asList(
                        ((Part) value).getSubmittedFileName(), new Content(((Part) value)::getInputStream))
                : null;
    }

    /** Next to the call, so that the entries of other adapters are known by then. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public boolean leavesAlone(Method method) {
        return HandlerRegistry.isLeftAlone(method);
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        Guard asService = method.style() == ReturnType.Style.VALUE ? next : carryingRequest(next);
        if (!HandlerRegistry.isMapped(method)) {
            return Handler.refusingUnseenBody(method, asService, this::currentRequest);
        }
        LaterValue later = LaterValue.of(method);
        Handler handler = handlers.add(method, later == null ? method.resultType() : later.valueType(method));
        return (invocation, entry) -> {
            ServletRequestAttributes attributes = attributes();
            if (attributes == null
                    || !handler.equals(chosenFor(attributes.getRequest()))
                    || handler.method().isRunningHere()) {
                return asService.invoke(invocation, entry);
            }
            HttpServletRequest request = attributes.getRequest();
            if (method.isImplicit()
                    && (handler.letsPass(new ServletRequestView(request, IgnoredParameters.NONE))
                            || request.getDispatcherType() == DispatcherType.ERROR)) {
                return invocation.proceed();
            }
            HandlerMethod chosen = (HandlerMethod) request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE);
            ServletEntry own = ServletEntry.of(
                    handler, later, attributes, invocation.getArguments(), value -> framework.advises(chosen, value));
            return own.forSpring(next.invoke(invocation, own));
        };
    }

    /** The body may start on another thread, where the guarded methods that it calls must still know the caller. */
    private Guard carryingRequest(Guard next) {
        return (invocation, entry) -> {
            RequestView request = entry == EntryPoint.PLAIN ? currentRequest() : null;
            if (request == null) {
                return next.invoke(invocation, entry);
            }
            RequestView lasting =
                    request instanceof ServletRequestView live ? live.forGuard().lasting() : request;
            return next.invoke(invocation, lasting.forService(entry.locale()));
        };
    }

    /** Whether the request's handler is guarded, and is given the stream or the writer before its guard runs. */
    boolean handsOutputToGuarded(HttpServletRequest request) {
        Handler handler = chosenFor(request);
        return handler != null && handler.takesOutput();
    }

    @Nullable
    Handler chosenFor(HttpServletRequest request) {
        return handlers.find(request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE));
    }

    static @Nullable ServletRequestAttributes attributes() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes)) {
            return null;
        }
        try {
            attributes.getAttribute(HeldServletResponse.ATTRIBUTE, RequestAttributes.SCOPE_REQUEST);
            return attributes;
        } catch (IllegalStateException ended) {
            // A task decorator has carried them past the end of their request, which may be another client's by now.
            return null;
        }
    }
}
