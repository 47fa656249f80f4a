package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.web.HandlerRegistry;
import dev.forge.idempotent.web.form.FirstVisit;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** The innermost filter. In an application with a guarded handler, it gives each request a response that can be recorded. */
final class RecordingFilter implements Filter {

    private final ServletIntegration integration;
    private volatile boolean needed;

    RecordingFilter(ServletIntegration integration, GuardedMethods guarded) {
        this.integration = integration;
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
        HeldServletResponse held = HeldServletResponse.of(request);
        ServletResponse given = response;
        if (held == null) {
            held = new HeldServletResponse(
                    (HttpServletResponse) response,
                    () -> integration.handsOutputToGuarded((HttpServletRequest) request));
            request.setAttribute(HeldServletResponse.ATTRIBUTE, held);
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
