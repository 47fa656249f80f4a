package dev.forge.idempotent.rpc.http;

import dev.forge.idempotent.rpc.Attempt;
import dev.forge.idempotent.rpc.OutgoingCall;
import java.util.Map;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** The keys and refusals of a {@code WebClient}. */
final class KeyFilter implements ExchangeFilterFunction {

    private static final String SPEC = Exchanges.class.getName();

    private static final KeyFilter FOR_ALL = new KeyFilter();

    private static final ExchangeFilterFunction FOR_MARKED =
            (request, next) -> request.attribute(SharedInterfaces.MARKED).isPresent()
                    ? FOR_ALL.filter(request, next)
                    : next.exchange(request);

    /** A filter runs for each subscription, and so cannot tell a retry. The default request runs once for each spec. */
    static void addTo(WebClient.Builder builder) {
        Attempt.follow();
        builder.defaultRequest(request -> request.attribute(SPEC, new Exchanges()))
                .filters(all -> all.remove(FOR_MARKED))
                .filter(FOR_ALL);
    }

    static void addForMarked(WebClient.Builder builder) {
        Attempt.follow();
        builder.defaultRequest(request -> request.attributes(SharedInterfaces::moveMarkTo))
                .filters(all -> {
                    all.remove(FOR_MARKED);
                    if (!all.contains(FOR_ALL)) {
                        all.add(FOR_MARKED);
                    }
                });
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return Mono.deferContextual(context -> next.exchange(withKey(request, context)))
                .flatMap(KeyFilter::unlessRefusal);
    }

    private static ClientRequest withKey(ClientRequest request, ContextView context) {
        OutgoingCall call = (OutgoingCall) request.attribute(SPEC)
                .<Object>map(spec -> ((Exchanges) spec).callOf(request))
                .or(() -> request.attribute(SharedInterfaces.MARKED))
                .orElseGet(OutgoingCall::new);
        Supplier<UUID> key = () -> call.key(
                context.getOrDefault(Attempt.class, null),
                request.method().name() + " " + request.url().getRawPath());
        return ClientRequest.from(request)
                .headers(headers -> KeyInterceptor.ensureKey(headers, key))
                .build();
    }

    private static Mono<ClientResponse> unlessRefusal(ClientResponse response) {
        int status = response.statusCode().value();
        String type = response.headers().asHttpHeaders().getFirst(HttpHeaders.CONTENT_TYPE);
        if (!IdempotentHttp.mayBeRefusal(status, type)) {
            return Mono.just(response);
        }
        return response.bodyToMono(byte[].class)
                .defaultIfEmpty(new byte[0])
                .flatMap(body -> IdempotentHttp.refusal(status, body)
                        .map(Mono::<ClientResponse>error)
                        .orElseGet(() -> Mono.just(response.mutate()
                                .body(read -> Flux.just(DefaultDataBufferFactory.sharedInstance.wrap(body)))
                                .build())));
    }

    /**
     * The calls that are made with one request spec. Each {@code retrieve} or {@code exchangeToMono} makes one, and
     * Spring gives it a log id that all its subscriptions share.
     */
    private static final class Exchanges {

        private final @Nullable Attempt madeIn = Attempt.current();
        private final Map<Object, OutgoingCall> byLogId = new WeakHashMap<>();

        synchronized OutgoingCall callOf(ClientRequest request) {
            return byLogId.computeIfAbsent(
                    request.attribute(ClientRequest.LOG_ID_ATTRIBUTE).orElse(SPEC),
                    id -> new OutgoingCall(madeIn != null ? madeIn : Attempt.current()));
        }
    }
}
