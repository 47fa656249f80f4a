package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.web.HandlerRegistry;
import dev.forge.idempotent.web.Recording;
import dev.forge.idempotent.web.form.FirstVisit;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.function.Predicate;

/** The innermost filter. In an application with a guarded handler, it gives each request a response that can be recorded. */
public final class RecordingFilter implements Filter {

    private final String attribute;
    private final Predicate<HttpServletRequest> handsOutputToGuarded;
    private volatile boolean needed;

    /** It leaves a {@link Recording.Holder} in the request's given attribute. */
    public RecordingFilter(
            String attribute, Predicate<HttpServletRequest> handsOutputToGuarded, GuardedMethods guarded) {
        this.attribute = attribute;
        this.handsOutputToGuarded = handsOutputToGuarded;
        guarded.whenAny(HandlerRegistry::isMapped, () -> needed = true);
    }

    /** A container closes the response when a forward ends, so that must finish it too. */
    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (!needed) {
            chain.doFilter(request, response);
            noteNewSession(request, response);
            return;
        }
        HeldServletResponse held = (HeldServletResponse) request.getAttribute(attribute);
        ServletResponse given = response;
        if (held == null) {
            held = new HeldServletResponse(
                    (HttpServletResponse) response, () -> handsOutputToGuarded.test((HttpServletRequest) request));
            request.setAttribute(attribute, held);
            given = held;
        }
        try {
            chain.doFilter(request, given);
        } catch (IOException | ServletException | RuntimeException | Error failure) {
            held.abandon();
            throw failure;
        }
        noteNewSession(request, response);
        if (!request.isAsyncStarted()) {
            held.finish();
        }
    }

    private static void noteNewSession(ServletRequest request, ServletResponse response) {
        if (request instanceof HttpServletRequest http) {
            FirstVisit.noteNewSession(http, (HttpServletResponse) response);
        }
    }
}
