package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.web.Handler;
import dev.forge.idempotent.web.RequestView;
import java.net.InetSocketAddress;
import java.security.Principal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.codec.multipart.FormFieldPart;
import org.springframework.http.codec.multipart.Part;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.pattern.PathPattern;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** A WebFlux request, with the parts that arrive later already there. */
final class ReactiveRequestView extends RequestView {

    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.core.context.ReactiveSecurityContextHolder",
            ReactiveRequestView.class.getClassLoader());

    /** The fields and files of a form. */
    private record Form(Map<String, List<String>> fields, Map<String, List<Part>> parts) {
        static final Form NONE = new Form(Map.of(), Map.of());
    }

    private final ServerWebExchange exchange;
    private final ServerHttpRequest request;
    private final @Nullable Principal principal;
    private final Form form;
    private final Map<String, List<String>> headers;
    private final @Nullable GuardedExchange visit;

    private ReactiveRequestView(
            ServerWebExchange exchange,
            Map<String, List<String>> headers,
            @Nullable Principal principal,
            Form form,
            @Nullable GuardedExchange visit) {
        super(
                visit == null
                        ? ExchangeFilter.ignoredIn(exchange)
                        : visit.handler().ignoredParameters());
        this.exchange = exchange;
        this.request = exchange.getRequest();
        this.principal = principal;
        this.form = form;
        this.visit = visit;
        this.headers = headers;
    }

    /** The request that a subscription serves; empty if it serves none. */
    static Mono<ReactiveRequestView> in(ContextView context) {
        if (context.hasKey(ReactiveRequestView.class)) {
            ReactiveRequestView known = context.get(ReactiveRequestView.class);
            // The code may be running as another user than the request's.
            return user(known.exchange)
                    .map(user -> new ReactiveRequestView(
                            known.exchange, known.headers, user.orElse(null), known.form, known.visit));
        }
        return Mono.justOrEmpty(context.<ServerWebExchange>getOrEmpty(ExchangeFilter.class))
                .flatMap(exchange -> of(exchange, null));
    }

    /** A body can be read once, so only the form of a guarded handler that needs it is. */
    static Mono<ReactiveRequestView> of(ServerWebExchange exchange, @Nullable GuardedExchange visit) {
        BiFunction<Optional<Principal>, Form, ReactiveRequestView> view =
                (user, form) -> new ReactiveRequestView(exchange, headersOf(exchange), user.orElse(null), form, visit);
        return visit != null && needsForm(visit.handler())
                ? user(exchange).zipWith(form(exchange), view)
                : user(exchange).map(user -> view.apply(user, Form.NONE));
    }

    /** A copy, because the methods that look a header up differ between the Boot lines. */
    private static Map<String, List<String>> headersOf(ServerWebExchange exchange) {
        Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        exchange.getRequest().getHeaders().forEach(headers::put);
        return headers;
    }

    private static boolean needsForm(Handler handler) {
        Idempotent annotation = handler.method().annotation();
        boolean mayBeDerived =
                annotation.source() == KeySource.AUTO && !handler.method().hasBusinessKey();
        return !handler.takesBody()
                && (annotation.fingerprint().isEmpty() || annotation.source() == KeySource.TOKEN || mayBeDerived);
    }

    private static Mono<Form> form(ServerWebExchange exchange) {
        return exchange.getFormData().zipWith(exchange.getMultipartData(), (encoded, parts) -> {
            MultiValueMap<String, String> fields = new LinkedMultiValueMap<>();
            fields.addAll(encoded);
            parts.values().stream().flatMap(List::stream).forEach(part -> {
                if (part instanceof FormFieldPart field) {
                    fields.add(field.name(), field.value());
                }
            });
            return new Form(fields, parts);
        });
    }

    private static Mono<Optional<Principal>> user(ServerWebExchange exchange) {
        Mono<Principal> user = exchange.getPrincipal();
        return (SECURITY ? Security.user(user) : user).singleOptional();
    }

    /** The call of a guarded handler that this request makes, if it makes one. */
    @Nullable
    GuardedExchange visit() {
        return visit;
    }

    Locale locale() {
        return Objects.requireNonNullElseGet(exchange.getLocaleContext().getLocale(), Locale::getDefault);
    }

    @Override
    public @Nullable Principal principal() {
        return principal;
    }

    @Override
    public List<String> headerNames() {
        return List.copyOf(headers.keySet());
    }

    @Override
    public List<String> headers(String name) {
        return headers.getOrDefault(name, List.of());
    }

    @Override
    public @Nullable Object attribute(String name) {
        return exchange.getAttribute(name);
    }

    @Override
    public @Nullable String address() {
        InetSocketAddress address = request.getRemoteAddress();
        return address == null ? null : address.getHostString();
    }

    @Override
    public String host() {
        // A name with an underscore is no host to java.net.URI.
        return Objects.toString(request.getURI().getRawAuthority(), "");
    }

    @Override
    public @Nullable String query() {
        return request.getURI().getRawQuery();
    }

    @Override
    public String method() {
        return request.getMethod().name();
    }

    @Override
    protected PathContainer path() {
        return request.getPath().pathWithinApplication();
    }

    @Override
    protected Map<String, List<String>> parameters() {
        MultiValueMap<String, String> all = new LinkedMultiValueMap<>();
        all.addAll(request.getQueryParams());
        form.fields().forEach(all::addAll);
        return all;
    }

    @Override
    public Map<String, List<Part>> parts() {
        return form.parts();
    }

    @Override
    protected boolean isField(Object part) {
        return part instanceof FormFieldPart;
    }

    @Override
    protected @Nullable String pattern() {
        return attribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE) instanceof PathPattern pattern
                ? pattern.getPatternString()
                : null;
    }

    @Override
    protected long bodyLength() {
        return headers.containsKey(HttpHeaders.TRANSFER_ENCODING)
                ? -1
                : Math.max(0, request.getHeaders().getContentLength());
    }

    /** A class of its own, so that it is loaded only where the library is present. */
    private static final class Security {

        static Mono<Principal> user(Mono<Principal> ofExchange) {
            return ReactiveSecurityContextHolder.getContext()
                    .<Principal>mapNotNull(SecurityContext::getAuthentication)
                    .switchIfEmpty(ofExchange)
                    .filter(user -> !(user instanceof Authentication login)
                            || (login.isAuthenticated() && !(login instanceof AnonymousAuthenticationToken)));
        }
    }
}
