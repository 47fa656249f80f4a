package dev.forge.idempotent.web;

import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.pattern.PathPattern;

/** An HTTP request, on either stack. */
public abstract class RequestView implements Request {

    /** The attribute with a {@code Supplier} of the body's digest, which gives null unless it has seen the whole body. */
    public static final String BODY_DIGEST = RequestView.class.getName() + ".bodyDigest";

    /** The field with the token that a form is given by itself. A token that the application sends outranks it. */
    public static final String FORM_TOKEN = "idempotentFormToken";

    /** A page is given new ones each time that it is shown. */
    private static final Set<String> NEVER_COUNTED = Set.of(IdempotentTokenService.PARAMETER, FORM_TOKEN, "_csrf");

    private static final ThreadLocal<@Nullable RequestView> CURRENT = new ThreadLocal<>();

    private final IgnoredParameters ignored;

    protected RequestView(IgnoredParameters ignored) {
        this.ignored = ignored;
    }

    /** The request that was carried to this thread. */
    public static @Nullable RequestView current() {
        return CURRENT.get();
    }

    /** Makes a request the current one, and returns the one that was. */
    public static @Nullable RequestView swap(@Nullable RequestView request) {
        RequestView outer = CURRENT.get();
        CURRENT.set(request);
        return outer;
    }

    /** Runs code whose guarded calls are made for this request. */
    public final @Nullable Object asCurrent(Invocation body) throws Throwable {
        RequestView outer = swap(this);
        try {
            return body.run();
        } finally {
            swap(outer);
        }
    }

    /** For a service whose body may run on another thread. It has the request's caller, but not its key or token. */
    public final EntryPoint forService(Locale locale) {
        return new ServiceEntry(this, locale);
    }

    private record ServiceEntry(
            @Override RequestView request, @Override Locale locale) implements EntryPoint {
        @Override
        public @Nullable Object around(Invocation method) throws Throwable {
            return request.asCurrent(method);
        }
    }

    protected final IgnoredParameters ignored() {
        return ignored;
    }

    public abstract String method();

    /** The path within the application. */
    protected abstract PathContainer path();

    /** The query's and the form's. */
    protected abstract Map<String, List<String>> parameters();

    /** Whether its body is a form whose fields are among the parameters. */
    protected boolean hasCountedForm() {
        return false;
    }

    /** The parts of a multipart request, by name. */
    public abstract Map<String, ? extends List<?>> parts();

    /** Whether one of those is among the parameters too. */
    protected abstract boolean isField(Object part);

    /** The pattern of the mapping that was chosen for it. */
    protected abstract @Nullable String pattern();

    /** In bytes, exact up to 2; -1 if only a handler that takes the request could tell. It may use the body up. */
    protected abstract long bodyLength();

    @Override
    public final Object target() {
        Map<String, List<String>> parameters = counted(parameters());
        parameters.keySet().removeAll(ignored.unlessTaken());
        return List.of(method(), segments(), parameters);
    }

    /** As {@link #target}, with the parameters that count only through the arguments, such as cache-busters. */
    public final Object wholeTarget() {
        return List.of(method(), segments(), counted(parameters()));
    }

    /** The path, as a value to hash. */
    public final List<Object> segments() {
        List<Object> segments = new ArrayList<>();
        for (PathContainer.Element element : path().elements()) {
            if (element instanceof PathContainer.PathSegment segment) {
                segments.add(segment.valueToMatch());
                if (!segment.parameters().isEmpty()) {
                    segments.add(counted(segment.parameters()));
                }
            }
        }
        return segments;
    }

    /** The body, as a value to hash. Under another charset the same bytes are another text. */
    final @Nullable Object sentBody() {
        return attribute(BODY_DIGEST) instanceof Supplier<?> taken && taken.get() instanceof Digest digest
                ? List.of(digest.toString(), headers(HttpHeaders.CONTENT_TYPE), headers(HttpHeaders.CONTENT_ENCODING))
                : null;
    }

    /** What Spring binds to these properties besides the target. It gives {@code shopId} the header {@code Shop-Id}. */
    final Object alsoBoundTo(Set<String> properties) {
        Map<String, List<String>> parameters = counted(parameters());
        parameters.keySet().retainAll(properties);
        Map<String, List<String>> headers = new HashMap<>();
        for (String name : headerNames()) {
            String bare = name.replace("-", "");
            if (properties.stream()
                    .anyMatch(property -> property.equalsIgnoreCase(name) || property.equalsIgnoreCase(bare))) {
                headers.put(name.toLowerCase(Locale.ROOT), headers(name));
            }
        }
        return List.of(parameters, headers);
    }

    public final boolean hasForm() {
        return hasBodyOf(MediaType.APPLICATION_FORM_URLENCODED_VALUE);
    }

    public final boolean isMultipart() {
        return hasBodyOf(MediaType.MULTIPART_FORM_DATA_VALUE);
    }

    /** What it has sent as its token. A form's field is often left empty where a script sends the header. */
    public final List<String> tokens() {
        Map<String, List<String>> parameters = parameters();
        List<String> sent = new ArrayList<>(headers(IdempotentTokenService.HEADER));
        sent.addAll(parameters.getOrDefault(IdempotentTokenService.PARAMETER, List.of()));
        return sent.stream().anyMatch(StringUtils::hasText) ? sent : parameters.getOrDefault(FORM_TOKEN, List.of());
    }

    /** Whether it is a form that a browser has posted, and whose answer the browser will show. */
    public final boolean isFormPost() {
        return !isSafe()
                && (hasForm() || isMultipart())
                && ProblemResponses.wantsPage(String.join(",", headers(HttpHeaders.ACCEPT)));
    }

    final boolean matchesAny(List<PathPattern> patterns) {
        return patterns.stream().anyMatch(pattern -> pattern.matches(path()));
    }

    /** Whether its method promises to change nothing. */
    public final boolean isSafe() {
        return Handler.isSafe(method());
    }

    /** Whether the body is of a type that starts with this, in any case. */
    public final boolean hasBodyOf(String type) {
        List<String> sent = headers(HttpHeaders.CONTENT_TYPE);
        return !sent.isEmpty() && StringUtils.startsWithIgnoreCase(sent.get(0), type);
    }

    private Map<String, List<String>> counted(Map<String, List<String>> parameters) {
        Map<String, List<String>> counted = new HashMap<>(parameters);
        counted.keySet().removeAll(NEVER_COUNTED);
        counted.keySet().removeAll(ignored.marked());
        return counted;
    }
}
