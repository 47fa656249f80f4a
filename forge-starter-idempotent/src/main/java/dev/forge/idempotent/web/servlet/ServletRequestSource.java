package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.web.RequestView;
import org.jspecify.annotations.Nullable;

/** The servlet request that a thread serves. */
final class ServletRequestSource implements Request.Source {

    private final ServletIntegration integration;

    ServletRequestSource(ServletIntegration integration) {
        this.integration = integration;
    }

    @Override
    public @Nullable Request current() {
        Request request = integration.currentRequest();
        return request instanceof ServletRequestView servlet && RequestView.current() == null
                ? servlet.forGuard()
                : request;
    }

    @Override
    public @Nullable Request lasting() {
        Request request = integration.currentRequest();
        return request instanceof ServletRequestView servlet ? servlet.forOtherThreads() : request;
    }
}
