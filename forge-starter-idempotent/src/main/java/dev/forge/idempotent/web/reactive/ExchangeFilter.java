package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.web.Problems;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** The innermost filter. It tells guarded services their request, and answers their refusals. */
public final class ExchangeFilter implements WebFilter, Ordered {

    private static final String REFUSAL = ExchangeFilter.class.getName();

    /** Takes a refusal past the dispatcher, which offers every error to the application's exception handlers. */
    static <T> Mono<T> carryOut(ServerWebExchange exchange, Throwable refusal) {
        exchange.getAttributes().put(REFUSAL, refusal);
        return Mono.empty();
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        return chain.filter(exchange)
                .then(Mono.defer(() -> exchange.getAttribute(REFUSAL) instanceof Throwable refusal
                        ? Mono.<Void>error(refusal)
                        : Mono.empty()))
                .onErrorResume(failure -> answer(exchange, failure))
                .contextWrite(context -> context.put(ExchangeFilter.class, exchange));
    }

    private static Mono<Void> answer(ServerWebExchange exchange, Throwable failure) {
        IdempotentException refusal = Problems.refusalIn(failure);
        if (refusal == null || exchange.getResponse().isCommitted()) {
            return Mono.error(failure);
        }
        if (Problems.wantsPage(exchange.getRequest().getHeaders().getFirst(HttpHeaders.ACCEPT))) {
            return Mono.error(new ResponseStatusException(
                    HttpStatusCode.valueOf(refusal.error().httpStatus()), refusal.getMessage(), refusal));
        }
        return HeldResponse.send(Problems.of(refusal), exchange.getResponse());
    }
}
