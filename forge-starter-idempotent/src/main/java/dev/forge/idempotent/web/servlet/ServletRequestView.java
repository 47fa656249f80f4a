package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.web.IgnoredParameters;
import dev.forge.idempotent.web.RequestView;
import dev.forge.idempotent.web.form.FirstVisit;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import jakarta.servlet.http.Part;
import java.io.IOException;
import java.security.Principal;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.RequestPath;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.web.multipart.MultipartException;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;

/** A servlet request. */
class ServletRequestView extends RequestView {

    private static final String COPY = ServletRequestView.class.getName();

    private final HttpServletRequest request;

    ServletRequestView(HttpServletRequest request, IgnoredParameters ignored) {
        super(ignored);
        this.request = request;
    }

    /** This request as a guarded call is to see it. */
    ServletRequestView forGuard() {
        HttpServletRequest first = this instanceof Snapshot ? request : FirstVisit.asFirstSent(request, this);
        return first.equals(request) ? this : new ServletRequestView(first, ignored());
    }

    /** This request in a form that stays readable after it has ended. */
    ServletRequestView lasting() {
        return this instanceof Snapshot ? this : new Snapshot(request, ignored(), parameters());
    }

    /**
     * As {@link #lasting}, for work that may never make a guarded call, so it must not change the request or cost much.
     * To ask for a form's fields would use up a body that the handler may want to read. And GraphQL asks for each field.
     */
    ServletRequestView forOtherThreads() {
        if (this instanceof Snapshot) {
            return this;
        }
        if (request.getAttribute(COPY) instanceof Snapshot known && known.isUpToDateWith(this)) {
            return known;
        }
        Map<String, List<String>> parameters = hasCountedForm() || hasBodyOf("multipart/")
                ? Map.of("?", List.of(Objects.toString(request.getQueryString(), "")))
                : parameters();
        Snapshot copy = new Snapshot(request, ignored(), parameters);
        request.setAttribute(COPY, copy);
        return copy;
    }

    private Map<String, Object> attributes() {
        Map<String, Object> attributes = new HashMap<>();
        Collections.list(request.getAttributeNames()).forEach(name -> attributes.put(name, request.getAttribute(name)));
        attributes.remove(COPY);
        return attributes;
    }

    @Override
    public @Nullable Principal principal() {
        return request.getUserPrincipal();
    }

    @Override
    public List<String> headerNames() {
        return Collections.list(request.getHeaderNames());
    }

    @Override
    public List<String> headers(String name) {
        Enumeration<String> values = request.getHeaders(name);
        return values == null || !values.hasMoreElements() ? List.of() : Collections.list(values);
    }

    @Override
    public @Nullable Object attribute(String name) {
        return request.getAttribute(name);
    }

    @Override
    public @Nullable String address() {
        return request.getRemoteAddr();
    }

    @Override
    public @Nullable String host() {
        return request.getServerName();
    }

    @Override
    public @Nullable String query() {
        return request.getQueryString();
    }

    @Override
    public @Nullable String session() {
        HttpSession session = request.getSession(false);
        return session == null ? null : session.getId();
    }

    @Override
    public String method() {
        return request.getMethod();
    }

    @Override
    protected PathContainer path() {
        RequestPath path = ServletRequestPathUtils.hasParsedRequestPath(request)
                ? ServletRequestPathUtils.getParsedRequestPath(request)
                : RequestPath.parse(request.getRequestURI(), request.getContextPath());
        return path.pathWithinApplication();
    }

    @Override
    protected Map<String, List<String>> parameters() {
        Map<String, List<String>> parameters = new HashMap<>();
        request.getParameterMap().forEach((name, values) -> parameters.put(name, Arrays.asList(values)));
        return parameters;
    }

    @Override
    protected boolean hasCountedForm() {
        return hasBodyOf(MediaType.APPLICATION_FORM_URLENCODED_VALUE);
    }

    @Override
    public Map<String, List<Part>> parts() {
        try {
            return request.getParts().stream().collect(Collectors.groupingBy(Part::getName));
        } catch (IOException | ServletException e) {
            throw new MultipartException("The request's parts cannot be read", e);
        }
    }

    @Override
    protected boolean isField(Object part) {
        return ((Part) part).getSubmittedFileName() == null;
    }

    @Override
    protected @Nullable String pattern() {
        return (String) attribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE);
    }

    @Override
    protected long bodyLength() {
        long declared = request.getContentLengthLong();
        boolean chunked = request.getHeader(HttpHeaders.TRANSFER_ENCODING) != null;
        if (!chunked && (declared >= 0 || request.getProtocol().startsWith("HTTP/1"))) {
            return Math.max(0, declared);
        }
        try {
            return request.getInputStream().readNBytes(3).length;
        } catch (IOException | IllegalStateException unreadable) {
            return Long.MAX_VALUE;
        }
    }

    /** For work that can outlive the request, which the container then gives to another client. */
    private static final class Snapshot extends ServletRequestView {

        private final Map<String, List<String>> headers = new LinkedCaseInsensitiveMap<>(Locale.ROOT);
        private final Map<String, Object> attributes = super.attributes();
        private final @Nullable Principal principal = super.principal();
        private final @Nullable String address = super.address();
        private final @Nullable String host = super.host();
        private final @Nullable String query = super.query();
        private final @Nullable String session = super.session();
        private final String method = super.method();
        private final PathContainer path = super.path();
        private final Map<String, List<String>> parameters;

        Snapshot(HttpServletRequest request, IgnoredParameters ignored, Map<String, List<String>> parameters) {
            super(request, ignored);
            this.parameters = parameters;
            super.headerNames().forEach(name -> headers.put(name, super.headers(name)));
        }

        /** A filter or an interceptor may have wrapped the request or named its user since. */
        @SuppressWarnings("ReferenceEquality") // An attribute's own equals could load an entity.
        boolean isUpToDateWith(ServletRequestView live) {
            Map<String, Object> now = live.attributes();
            return super.request.equals(live.request)
                    && ignored().equals(live.ignored())
                    && Objects.equals(principal, live.principal())
                    && now.size() == attributes.size()
                    && now.keySet().stream().allMatch(name -> now.get(name) == attributes.get(name));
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
            return attributes.get(name);
        }

        @Override
        public @Nullable String address() {
            return address;
        }

        @Override
        public @Nullable String host() {
            return host;
        }

        @Override
        public @Nullable String query() {
            return query;
        }

        @Override
        public @Nullable String session() {
            return session;
        }

        @Override
        public String method() {
            return method;
        }

        @Override
        protected PathContainer path() {
            return path;
        }

        @Override
        protected Map<String, List<String>> parameters() {
            return parameters;
        }
    }
}
