package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.spi.Integration.Guard;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.web.Handler;
import dev.forge.idempotent.web.HandlerRegistry;
import dev.forge.idempotent.web.RequestView;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Gives guarded methods the request that WebFlux serves, and its handler the key, the token and the replay. */
final class WebFluxIntegration implements Integration, Ordered {

    private static final EntryPoint JOB = new EntryPoint() {
        @Override
        public Request request() {
            return Request.NONE;
        }
    };

    private final HandlerRegistry handlers;

    WebFluxIntegration(HandlerRegistry handlers) {
        this.handlers = handlers;
    }

    /** Next to the call, so that other adapters meet their calls on the thread that made them. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /** Whether the method learns its request from the context of the one who subscribes to what it returns. */
    static boolean seesContext(GuardedMethod method) {
        return returnsPublisher(method) && !method.returnType().isAdapted();
    }

    private static boolean returnsPublisher(GuardedMethod method) {
        return method.style() == ReturnType.Style.MONO || method.style() == ReturnType.Style.FLUX;
    }

    @Override
    public boolean leavesAlone(Method method) {
        return HandlerRegistry.isLeftAlone(method);
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard call) {
        method.returnType().checkOutsideMvc();
        Guard next = needsCaller(method)
                ? Handler.refusingUnseenBody(method, call, RequestView::current)
                : (invocation, entry) -> call.invoke(
                        invocation,
                        entry == EntryPoint.PLAIN && ReactiveRequestSource.ofThread() == ReactiveRequestSource.LOST
                                ? JOB
                                : entry);
        Handler handler = HandlerRegistry.isMapped(method) ? handlers.add(method, method.resultType()) : null;
        Guarded guarded = new Guarded(method, handler, next);
        if (returnsPublisher(method)) {
            return (invocation, entry) -> entry == EntryPoint.PLAIN
                    ? method.returnType().fromPublisher(guarded.onSubscription(invocation))
                    : next.invoke(invocation, entry);
        }
        return handler == null && method.style() == ReturnType.Style.VALUE
                ? next
                : (invocation, entry) ->
                        RequestView.current() instanceof ReactiveRequestView request && entry == EntryPoint.PLAIN
                                ? guarded.call(invocation, request, invocation.getArguments())
                                : next.invoke(invocation, entry);
    }

    /** Whether the caller is in the key, or could be given another's result. */
    private static boolean needsCaller(GuardedMethod method) {
        Idempotent annotation = method.annotation();
        return !method.hasBusinessKey()
                || annotation.source() == KeySource.TOKEN
                || annotation.scope() == Scope.CALLER
                || annotation.mode() == Mode.REPLAY;
    }

    private record Guarded(GuardedMethod method, @Nullable Handler handler, Guard next) {
        /** Only a subscriber knows the request. */
        Object onSubscription(MethodInvocation invocation) {
            Completion caller = Completion.innermost();
            Mono<ReactiveRequestView> carried =
                    Mono.justOrEmpty(RequestView.current()).ofType(ReactiveRequestView.class);
            Mono<Publisher<?>> guarded = Mono.deferContextual(context -> {
                Completion parent = context.getOrDefault(Completion.class, caller);
                return ReactiveRequestView.in(context)
                        .switchIfEmpty(carried)
                        .flatMap(request -> start(invocation, request, parent))
                        .switchIfEmpty(publisher(parent, () -> proceed(invocation, EntryPoint.PLAIN)));
            });
            return method.style() == ReturnType.Style.MONO
                    ? guarded.flatMap(Mono::from)
                    : guarded.flatMapMany(Flux::from);
        }

        private Mono<Publisher<?>> start(
                MethodInvocation invocation, ReactiveRequestView request, @Nullable Completion parent) {
            return LateArguments.of(invocation.getArguments(), handler).flatMap(arguments -> {
                MethodInvocation resolved = ((ProxyMethodInvocation) invocation).invocableClone(arguments.given());
                Mono<Publisher<?>> started = publisher(parent, () -> call(resolved, request, arguments.counted()));
                // Hashing an upload reads it.
                return request.hasBodyOf("multipart/") ? started.subscribeOn(Schedulers.boundedElastic()) : started;
            });
        }

        @Nullable
        Object call(MethodInvocation invocation, ReactiveRequestView request, @Nullable Object[] counted)
                throws Throwable {
            GuardedExchange visit = request.visit();
            if (visit == null
                    || !visit.handler().equals(handler)
                    || visit.handler().method().isRunningHere()) {
                return proceed(invocation, request.forService(request.locale()));
            }
            if (visit.handler().letsPass(request)) {
                return method.returnType().toPublisher(invocation.proceed());
            }
            Object value = proceed(invocation, visit.entry(request, counted));
            // Spring may subscribe to such a Mono at once, and then gives its error to the exception handlers.
            return method.style() == ReturnType.Style.MONO
                            && value instanceof Publisher<?> empty
                            && method.resultType() == Void.class
                    ? Mono.from(empty).onErrorComplete(visit::setAside)
                    : value;
        }

        private @Nullable Object proceed(MethodInvocation invocation, EntryPoint entry) throws Throwable {
            return method.returnType().toPublisher(next.invoke(invocation, entry));
        }

        private static Mono<Publisher<?>> publisher(@Nullable Completion parent, Invocation call) {
            return Mono.defer(() -> {
                try {
                    return Mono.just(
                            Completion.asCurrent(parent, call) instanceof Publisher<?> made ? made : Mono.empty());
                } catch (Throwable failure) {
                    return Mono.error(failure);
                }
            });
        }
    }
}
