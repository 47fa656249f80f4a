package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.web.Handler;
import dev.forge.idempotent.web.HandlerRegistry;
import dev.forge.idempotent.web.ProblemResponses;
import dev.forge.idempotent.web.RequestView;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Stands before Spring's adapter for annotated controllers, and leaves the work to it. It keeps refusals from exception
 * handlers that catch all, and sees a guarded handler's request through to a recorded response.
 */
final class GuardingHandlerAdapter implements HandlerAdapter, Ordered, SmartInitializingSingleton {

    private final HandlerRegistry handlers;
    private final ProblemResponses problems;
    private final GuardedMethods guarded;
    private final SingletonSupplier<RequestMappingHandlerAdapter> spring;
    private final SingletonSupplier<RequestMappingHandlerAdapter> offTheLoop;
    private final SingletonSupplier<List<HandlerResultHandler>> renderers;

    GuardingHandlerAdapter(
            HandlerRegistry handlers, ProblemResponses problems, GuardedMethods guarded, ApplicationContext context) {
        this.guarded = guarded;
        this.handlers = handlers;
        this.problems = problems;
        spring = SingletonSupplier.of(() -> context.getBeanProvider(RequestMappingHandlerAdapter.class)
                .orderedStream()
                .findFirst()
                .orElseThrow());
        offTheLoop = SingletonSupplier.of(() -> PlainHandlers.adapterLike(spring.obtain(), context));
        renderers = SingletonSupplier.of(() -> context.getBeanProvider(HandlerResultHandler.class)
                .orderedStream()
                .toList());
    }

    /** Does at start-up what would otherwise block an event loop in the first request. */
    @Override
    public void afterSingletonsInstantiated() {
        offTheLoop.obtain();
        renderers.obtain();
        handlers.prepare();
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 1;
    }

    @Override
    public boolean supports(Object handler) {
        return guarded.isInUse()
                && handler instanceof HandlerMethod
                && spring.obtain().supports(handler);
    }

    @Override
    public Mono<HandlerResult> handle(ServerWebExchange exchange, Object chosen) {
        Predicate<Throwable> isOurs = failure -> {
            IdempotentException refusal = ProblemResponses.refusalIn(failure);
            return refusal != null && !problems.isApplicationsOwn(chosen, refusal);
        };
        Handler handler = handlers.find(chosen);
        if (handler == null) {
            return spring.obtain().handle(exchange, chosen).doOnNext(result -> {
                DispatchExceptionHandler own = result.getExceptionHandler();
                if (own != null) {
                    result.setExceptionHandler((failed, failure) -> isOurs.test(failure)
                            ? ExchangeFilter.carryOut(failed, failure)
                            : own.handleError(failed, failure));
                }
            });
        }
        HeldReactiveResponse response = new HeldReactiveResponse(exchange.getResponse());
        GuardedExchange visit = new GuardedExchange(handler, response, isOurs);
        ServerWebExchange.Builder changed = exchange.mutate().response(response);
        if (handler.digestsBody()) {
            DigestedRequest digested = new DigestedRequest(exchange.getRequest());
            exchange.getAttributes().put(RequestView.BODY_DIGEST, digested);
            changed.request(digested);
        }
        ServerWebExchange held = changed.build();
        Mono<Void> answered = ReactiveRequestView.of(held, visit)
                .flatMap(request -> invoke(held, (HandlerMethod) chosen, request, handler)
                        .flatMap(result -> visit.unlessSetAside(() -> renderOrRecover(held, result, visit)))
                        .contextWrite(context -> context.put(ReactiveRequestView.class, request)))
                .then(visit.unlessSetAside(response::finish))
                .onErrorResume(response::fail)
                .onErrorResume(isOurs, refusal -> ExchangeFilter.carryOut(exchange, refusal));
        return Mono.create(sink -> {
            Disposable.Swap work = Disposables.swap();
            sink.onCancel(() -> {
                if (!response.cancel() || handler.method().isDryRun()) {
                    work.dispose();
                }
            });
            work.update(answered.doFinally(signal -> response.abandon().subscribe())
                    .subscribe(null, sink::error, sink::success, Context.of(sink.contextView())));
        });
    }

    private Mono<HandlerResult> invoke(
            ServerWebExchange exchange, HandlerMethod method, ReactiveRequestView request, Handler handler) {
        return WebFluxIntegration.seesContext(handler.method())
                ? spring.obtain().handle(exchange, method)
                : offTheLoop.obtain().handle(exchange, PlainHandlers.serving(request, method));
    }

    private Mono<Void> renderOrRecover(ServerWebExchange exchange, HandlerResult result, GuardedExchange visit) {
        HeldReactiveResponse response = visit.response();
        DispatchExceptionHandler own = result.getExceptionHandler();
        if (own == null) {
            // This is an exception handler's result already.
            return response.abandon().then(render(exchange, result));
        }
        return render(exchange, result)
                .onErrorResume(
                        failure -> !visit.setAside(failure) && !response.isCommitted(),
                        failure -> response.abandon()
                                .then(Mono.defer(() -> own.handleError(exchange, failure)))
                                .flatMap(handled -> render(exchange, handled)))
                .onErrorResume(failure -> visit.unlessSetAside(() -> Mono.error(failure)));
    }

    private Mono<Void> render(ServerWebExchange exchange, HandlerResult result) {
        return Mono.defer(() -> renderers.obtain().stream()
                .filter(renderer -> renderer.supports(result))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No HandlerResultHandler for " + result.getReturnType()))
                .handleResult(exchange, result));
    }
}
