package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.web.TokenEndpoint;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Mono;

/** The token endpoint. */
public final class ReactiveTokenRoute {

    private ReactiveTokenRoute() {}

    public static RouterFunction<ServerResponse> of(TokenEndpoint endpoint) {
        return RouterFunctions.route()
                .POST(
                        TokenEndpoint.PATH,
                        routed -> ServerResponse.ok()
                                .build((exchange, context) -> ReactiveIncoming.of(exchange, null)
                                        .flatMap(request -> Mono.fromFuture(endpoint.answer(request)))
                                        .flatMap(answer -> HeldResponse.send(answer, exchange.getResponse()))))
                .build();
    }
}
