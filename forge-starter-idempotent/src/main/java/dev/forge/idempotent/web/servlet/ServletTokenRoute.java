package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.web.IgnoredParameters;
import dev.forge.idempotent.web.TokenEndpoint;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

/** The token endpoint. It is no controller, so no advice wraps its answer. */
final class ServletTokenRoute {

    private ServletTokenRoute() {}

    static RouterFunction<ServerResponse> of(TokenEndpoint endpoint) {
        return RouterFunctions.route()
                .POST(
                        TokenEndpoint.PATH,
                        routed -> ServerResponse.ok().build((request, response) -> {
                            HeldServletResponse.send(
                                    Futures.await(
                                            endpoint.answer(new ServletRequestView(request, IgnoredParameters.NONE))),
                                    response);
                            return null;
                        }))
                .build();
    }
}
