package dev.forge.idempotent.caller;

import dev.forge.idempotent.CallerDetails;
import dev.forge.idempotent.CallerResolver;
import dev.forge.idempotent.spi.Request;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Works out who calls. */
public final class CallerFinder {

    private static final Pattern LOOKS_LIKE_A_LOGIN =
            Pattern.compile("(?!.*(csrf|xsrf|idempoten)).*(token|auth|authorization|session([-_]?id)?|api[-_]?key)");

    private static final String COOKIE = "cookie";

    private final @Nullable CallerResolver resolver;
    private final Supplier<@Nullable Principal> authenticated;
    private final List<String> idHeaders;
    private final List<String> credentialHeaders;
    private final boolean web;

    /** {@code authenticated} gives the user that this thread runs as, who outranks the request's. */
    public CallerFinder(
            @Nullable CallerResolver resolver,
            Supplier<@Nullable Principal> authenticated,
            List<String> idHeaders,
            List<String> credentialHeaders) {
        this(resolver, authenticated, idHeaders, credentialHeaders, false);
    }

    /** In a {@code web} application, a call with no caller is a request's that has lost it, unless it is a job's. */
    public CallerFinder(
            @Nullable CallerResolver resolver,
            Supplier<@Nullable Principal> authenticated,
            List<String> idHeaders,
            List<String> credentialHeaders,
            boolean web) {
        this.web = web;
        this.resolver = resolver;
        this.authenticated = authenticated;
        this.idHeaders = lowerCase(idHeaders);
        this.credentialHeaders = lowerCase(credentialHeaders);
    }

    public @Nullable CallerResolver resolver() {
        return resolver;
    }

    public List<String> idHeaders() {
        return idHeaders;
    }

    public List<String> credentialHeaders() {
        return credentialHeaders;
    }

    public Caller of(@Nullable CallerDetails request) {
        CallerDetails details = request == null ? Request.NONE : request;
        Principal user = user();
        Principal principal = user != null ? user : details.principal();
        String resolved = resolver == null ? null : resolver.resolve(new Authenticated(principal, details));
        if (StringUtils.hasText(resolved)) {
            return Caller.known(resolved, null);
        }
        Map<String, List<String>> ids = headers(details, idHeadersOf(details));
        String name = principal == null ? null : principal.getName();
        if (!StringUtils.hasText(name) && request != null) {
            name = SaToken.user(request);
        }
        if (StringUtils.hasText(name)) {
            return Caller.known(ids == null ? name : List.of(name, ids), null);
        }
        if (details == Request.NONE) {
            return web && !JobDetector.isCurrent() ? Caller.LOST : Caller.NOBODY;
        }
        return unnamed(details, ids);
    }

    /** The authenticated user in a caller's identity, without the headers that anyone can choose; null if it has none. */
    public static @Nullable Object userIn(@Nullable Object identity) {
        if (identity instanceof List<?> userAndHeaders) {
            return userAndHeaders.get(0);
        }
        return identity instanceof String ? identity : null;
    }

    private @Nullable Principal user() {
        Principal own = authenticated.get();
        CarriedCaller carried = own == null ? CarriedCaller.current() : null;
        return carried == null ? own : carried.user();
    }

    private List<String> idHeadersOf(CallerDetails details) {
        if (!(details instanceof Request request)) {
            return idHeaders;
        }
        List<String> names = new ArrayList<>(idHeaders);
        for (String header : request.headerNames()) {
            String name = header.toLowerCase(Locale.ROOT);
            if (isOfTenant(name)) {
                names.add(name);
            }
        }
        return names;
    }

    private static boolean isOfTenant(String header) {
        return header.contains("tenant");
    }

    private Caller unnamed(CallerDetails details, @Nullable Map<String, List<String>> ids) {
        // A tenant is many callers.
        boolean identified = ids != null && !ids.keySet().stream().allMatch(CallerFinder::isOfTenant);
        Map<String, List<String>> credentials = headers(details, credentialHeaders);
        if (credentials != null && credentials.containsKey(COOKIE)) {
            Cookies cookies = new Cookies(credentials.remove(COOKIE));
            boolean loginKnown = cookies.haveALogin()
                    || credentials.values().stream().flatMap(List::stream).anyMatch(Cookies::canBeALogin);
            String counted = cookies.line(loginKnown);
            if (!counted.isEmpty()) {
                credentials.put(COOKIE, List.of(counted));
            }
            Object signs = identified || loginKnown ? null : signsOfALogin(details);
            if (credentials.isEmpty()) {
                credentials = null;
            } else if (signs != null) {
                // The login may be in that header, and the cookies no more than a language that two users share.
                return new Caller(ids, credentials, "", List.of(credentials, signs));
            }
        }
        return identified || credentials != null
                ? Caller.known(ids, credentials)
                : new Caller(ids, null, Objects.toString(details.address(), ""), signsOfALogin(details));
    }

    private static @Nullable Object signsOfALogin(CallerDetails details) {
        List<String> names = details instanceof Request request ? lowerCase(request.headerNames()) : List.of();
        return headers(
                details,
                names.stream().filter(LOOKS_LIKE_A_LOGIN.asMatchPredicate()).toList());
    }

    /**
     * Whose tokens a caller may spend; those that it is issued are bound to the first. Cookies come and go between a page
     * and its form, so only the session counts of them, and a visitor can have got a token before getting either.
     */
    public List<Object> holders(Caller caller, @Nullable CallerDetails request) {
        List<Object> holders = new ArrayList<>();
        if (request != null && caller.credentials() != null) {
            Map<String, List<String>> sent = headers(
                    request,
                    credentialHeaders.stream()
                            .filter(name -> !name.equals(COOKIE))
                            .toList());
            Stream.of(sent, request instanceof Request known ? known.session() : null)
                    .filter(Objects::nonNull)
                    .forEach(login -> holders.add(Arrays.asList(caller.identity(), login)));
        }
        holders.add(Arrays.asList(caller.identity(), null));
        return holders;
    }

    private static @Nullable Map<String, List<String>> headers(CallerDetails details, List<String> names) {
        Map<String, List<String>> found = null;
        for (String name : names) {
            List<String> values = details.headers(name);
            if (!values.isEmpty() && values.stream().anyMatch(StringUtils::hasText)) {
                found = found == null ? new TreeMap<>() : found;
                found.put(name, values);
            }
        }
        return found;
    }

    private static List<String> lowerCase(List<String> names) {
        return names.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
    }

    /** A request, with the user that its thread runs as. */
    public record Authenticated(@Nullable Principal principal, CallerDetails request) implements CallerDetails {

        @Override
        public List<String> headers(String name) {
            return request.headers(name);
        }

        @Override
        public @Nullable Object attribute(String name) {
            return request.attribute(name);
        }

        @Override
        public @Nullable String address() {
            return request.address();
        }
    }
}
