package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.web.ProblemResponses;
import dev.forge.idempotent.web.Replayed;
import dev.forge.idempotent.web.form.RefusalPage;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.support.RequestContextUtils;

/** Ranks before the application's exception handlers, so that one which catches all sees no replay and no refusal. */
final class RefusalResolver implements HandlerExceptionResolver, Ordered {

    private final ProblemResponses problems;

    RefusalResolver(ProblemResponses problems) {
        this.problems = problems;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        HeldServletResponse held = HeldServletResponse.of(request);
        if (held != null) {
            if (held.recording().replay() != null || Futures.causes(failure).anyMatch(Replayed.class::isInstance)) {
                return new ModelAndView();
            }
            held.abandon();
        }
        IdempotentException refusal = ProblemResponses.refusalIn(failure);
        if (refusal == null || response.isCommitted() || problems.isApplicationsOwn(handler, refusal)) {
            return null;
        }
        try {
            if (ProblemResponses.wantsPage(request.getHeader(HttpHeaders.ACCEPT))) {
                RefusalPage page = RefusalPage.of(refusal, RequestContextUtils.getLocale(request));
                String view = problems.view();
                if (view != null) {
                    return new ModelAndView(
                            view, Map.of(RefusalPage.ATTRIBUTE, page), HttpStatusCode.valueOf(page.status()));
                }
                HeldServletResponse.send(page.response(), response);
            } else {
                HeldServletResponse.send(ProblemResponses.of(refusal), response);
            }
        } catch (IOException clientHasGone) {
            // There is nobody to tell.
        }
        return new ModelAndView();
    }
}
