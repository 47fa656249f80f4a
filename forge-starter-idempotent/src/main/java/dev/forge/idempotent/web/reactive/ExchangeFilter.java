package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.caller.CarriedCaller;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.web.IgnoredParameters;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** The innermost filter. It tells guarded services their request, and answers their refusals. */
final class ExchangeFilter implements WebFilter, Ordered {

    private static final String REFUSAL = ExchangeFilter.class.getName();

    private static final String IGNORED = IgnoredParameters.class.getName();

    private final IgnoredParameters ignored;
    private final GuardedMethods guarded;
    private final ReactiveRefusals refusals;

    ExchangeFilter(IgnoredParameters ignored, GuardedMethods guarded, ReactiveRefusals refusals) {
        this.refusals = refusals;
        this.guarded = guarded;
        this.ignored = ignored;
    }

    /** The parameters that do not count for a guarded service. */
    static IgnoredParameters ignoredIn(ServerWebExchange exchange) {
        return exchange.getAttributeOrDefault(IGNORED, IgnoredParameters.NONE);
    }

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
        if (!guarded.isInUse()) {
            return chain.filter(exchange);
        }
        exchange.getAttributes().put(IGNORED, ignored);
        return chain.filter(exchange)
                .then(Mono.defer(() -> exchange.getAttribute(REFUSAL) instanceof Throwable refusal
                        ? Mono.<Void>error(refusal)
                        : Mono.empty()))
                .onErrorResume(failure -> refusals.answer(exchange, failure))
                .contextWrite(context -> context.put(ExchangeFilter.class, exchange)
                        .put(CarriedCaller.class, new CarriedCaller(() -> readNow(exchange, context), null)));
    }

    /** For a guarded call on a thread that context propagation has reached. Other requests never come here. */
    private static @Nullable Request readNow(ServerWebExchange exchange, ContextView context) {
        if (exchange.getResponse().isCommitted() && !isNettys(exchange)) {
            return null;
        }
        CompletableFuture<ReactiveRequestView> request =
                ReactiveRequestView.of(exchange, null).contextWrite(context).toFuture();
        return request.isDone() || !Schedulers.isInNonBlockingThread() ? Futures.await(request) : null;
    }

    /** A servlet container gives a request that has ended to another client. */
    private static boolean isNettys(ServerWebExchange exchange) {
        Object own = ServerHttpRequestDecorator.getNativeRequest(exchange.getRequest());
        return own.getClass().getName().startsWith("reactor.netty.");
    }
}
