package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.aop.Adapter;
import dev.forge.idempotent.aop.Guard;
import dev.forge.idempotent.aop.GuardedMethod;
import dev.forge.idempotent.aop.ReturnStyle;
import dev.forge.idempotent.call.Entry;
import dev.forge.idempotent.codec.Content;
import dev.forge.idempotent.web.Handler;
import dev.forge.idempotent.web.HandlerArguments;
import dev.forge.idempotent.web.Handlers;
import dev.forge.idempotent.web.Incoming;
import dev.forge.idempotent.web.ServiceEntry;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.Part;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.servlet.HandlerMapping;

/** Gives the handler that Spring MVC chose for a request its key, its token and its replay. */
public final class ServletAdapter implements Adapter, Ordered {

    private final Handlers handlers;

    public ServletAdapter(Handlers handlers) {
        this.handlers = handlers;
    }

    /** The request that this thread serves, for the guarded services that it calls. */
    public static @Nullable Incoming currentRequest() {
        Incoming carried = Incoming.current();
        if (carried != null) {
            return carried;
        }
        ServletRequestAttributes attributes = attributes();
        return attributes == null ? null : new ServletIncoming(attributes.getRequest(), Set.of());
    }

    /** Uploads count by name and content. */
    public static @Nullable Function<Object, @Nullable Object> viewOfUploads(Class<?> type) {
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
        return Handlers.isLeftAlone(method);
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        Guard asService = method.style() == ReturnStyle.VALUE ? next : carryingRequest(next);
        if (!Handlers.isMapped(method)) {
            return HandlerArguments.refusingUnseenBody(method, asService, ServletAdapter::currentRequest);
        }
        LaterValue later = LaterValue.of(method);
        Handler handler =
                handlers.add(method, later == null ? method.operation().resultType() : later.valueType(method));
        return (invocation, entry) -> {
            ServletRequestAttributes attributes = attributes();
            if (attributes == null || !handler.equals(chosenFor(attributes.getRequest())) || handler.isReentered()) {
                return asService.invoke(invocation, entry);
            }
            HttpServletRequest request = attributes.getRequest();
            if (method.isImplicit()
                    && (Handler.isSafe(request.getMethod()) || request.getDispatcherType() == DispatcherType.ERROR)) {
                return invocation.proceed();
            }
            ServletEntry own = ServletEntry.of(handler, later, attributes, invocation.getArguments());
            return own.forSpring(next.invoke(invocation, own));
        };
    }

    /** The body may start on another thread, where the guarded methods that it calls must still know the caller. */
    private static Guard carryingRequest(Guard next) {
        return (invocation, entry) -> {
            Incoming request = entry == Entry.PLAIN ? currentRequest() : null;
            if (request == null) {
                return next.invoke(invocation, entry);
            }
            Incoming lasting = request instanceof ServletIncoming live ? live.lasting() : request;
            return next.invoke(invocation, new ServiceEntry(lasting, entry.locale()));
        };
    }

    /** Whether the request's handler is guarded, and is given the stream or the writer before its guard runs. */
    boolean handsOutputToGuarded(HttpServletRequest request) {
        Handler handler = chosenFor(request);
        return handler != null && handler.takesOutput();
    }

    private @Nullable Handler chosenFor(HttpServletRequest request) {
        return handlers.find(request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE));
    }

    private static @Nullable ServletRequestAttributes attributes() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes)) {
            return null;
        }
        try {
            attributes.getAttribute(HeldResponse.ATTRIBUTE, RequestAttributes.SCOPE_REQUEST);
            return attributes;
        } catch (IllegalStateException ended) {
            // A task decorator has carried them past the end of their request, which may be another client's by now.
            return null;
        }
    }
}
