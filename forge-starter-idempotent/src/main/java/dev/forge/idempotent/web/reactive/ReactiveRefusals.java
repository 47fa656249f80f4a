package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.web.ProblemResponses;
import dev.forge.idempotent.web.form.RefusalPage;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.reactive.result.view.ViewResolver;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Answers a refusal with a problem, or a browser's with a page. {@code view} is the application's own for that page. */
record ReactiveRefusals(@Nullable String view, ObjectProvider<ViewResolver> resolvers) {

    Mono<Void> answer(ServerWebExchange exchange, Throwable failure) {
        IdempotentException refusal = ProblemResponses.refusalIn(failure);
        if (refusal == null || exchange.getResponse().isCommitted()) {
            return Mono.error(failure);
        }
        if (!ProblemResponses.wantsPage(exchange.getRequest().getHeaders().getFirst(HttpHeaders.ACCEPT))) {
            return HeldReactiveResponse.send(ProblemResponses.of(refusal), exchange.getResponse());
        }
        // The page's words and a template are read from files.
        return Mono.defer(() -> page(exchange, refusal)).subscribeOn(Schedulers.boundedElastic());
    }

    private Mono<Void> page(ServerWebExchange exchange, IdempotentException refusal) {
        Locale locale = Objects.requireNonNullElse(exchange.getLocaleContext().getLocale(), Locale.getDefault());
        RefusalPage page = RefusalPage.of(refusal, locale);
        String name = view;
        if (name == null) {
            return HeldReactiveResponse.send(page.response(), exchange.getResponse());
        }
        exchange.getResponse().setRawStatusCode(page.status());
        return Flux.fromStream(resolvers.orderedStream())
                .concatMap(resolver -> resolver.resolveViewName(name, locale))
                .next()
                .switchIfEmpty(Mono.error(() -> new IllegalStateException(
                        "idempotent.http.refusal-view is '" + name + "', but there is no such view.")))
                .flatMap(found -> found.render(Map.of(RefusalPage.ATTRIBUTE, page), MediaType.TEXT_HTML, exchange));
    }
}
