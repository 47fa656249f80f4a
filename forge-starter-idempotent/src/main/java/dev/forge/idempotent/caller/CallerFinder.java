package dev.forge.idempotent.caller;

import static dev.forge.idempotent.caller.RequestHeaders.COOKIE;

import dev.forge.idempotent.CallerDetails;
import dev.forge.idempotent.CallerResolver;
import dev.forge.idempotent.spi.Request;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Works out who calls. */
public final class CallerFinder {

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
        this.idHeaders = RequestHeaders.lowerCase(idHeaders);
        this.credentialHeaders = RequestHeaders.lowerCase(credentialHeaders);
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
            return new Caller(resolved, null, null, null, Evidence.NOT_NEEDED);
        }
        String name = principal == null ? null : principal.getName();
        if (!StringUtils.hasText(name) && request != null) {
            name = SaToken.user(request);
        }
        if (StringUtils.hasText(name)) {
            return named(name, new RequestHeaders(details));
        }
        if (details == Request.NONE) {
            return web ? new Caller(null, null, null, null, Evidence.NOT_NEEDED, new JobDetector()) : Caller.NOBODY;
        }
        return unnamed(details, new RequestHeaders(details));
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

    private Caller named(String name, RequestHeaders sent) {
        Map<String, List<String>> ids = ids(sent);
        Map<String, List<String>> signs = sent.find(List.of(), this::isUnsureTenant);
        return new Caller(
                ids.isEmpty() ? name : List.of(name, ids), null, orNull(signs), null, sent.evidenceOfTenant(signs));
    }

    private Caller unnamed(CallerDetails details, RequestHeaders sent) {
        Map<String, List<String>> ids = ids(sent);
        // A tenant header alone does not identify the caller, since a tenant has many users.
        boolean identified = !ids.keySet().stream().allMatch(CallerFinder::isOfTenant);
        Map<String, List<String>> credentials = sent.find(credentialHeaders, name -> false);
        Map<String, List<String>> signs = sent.find(List.of(), this::isSign);
        Cookies cookies = sent.cookies();
        boolean cookiesCount = credentials.remove(COOKIE) != null;
        boolean credentialKnown = cookies.haveALogin() || haveALogin(credentials);
        String counted = cookiesCount ? cookies.line(credentialKnown) : "";
        if (!counted.isEmpty()) {
            credentials.put(COOKIE, List.of(counted));
        }
        List<String> signsInCookies = cookies.all().stream()
                .filter(cookie -> !cookiesCount || (credentialKnown && !cookie.namedLikeALogin()))
                .filter(cookie -> cookie.namedLikeALogin() || cookie.trait() == Trait.LOGIN)
                .map(Cookies.Cookie::pair)
                .toList();
        if (!signsInCookies.isEmpty()) {
            signs.put(COOKIE, signsInCookies);
        }
        Evidence evidence = sent.evidenceOfStranger(
                name -> credentialHeaders.contains(name) || idHeaders.contains(name) || signs.containsKey(name),
                cookies,
                identified
                        || credentialKnown
                        || haveALogin(sent.find(List.of(), name -> Trait.of(name) == Trait.LOGIN)));
        String address = identified || !credentials.isEmpty() ? null : Objects.toString(details.address(), "");
        return new Caller(orNull(ids), orNull(credentials), orNull(signs), address, evidence);
    }

    private Map<String, List<String>> ids(RequestHeaders sent) {
        return sent.find(idHeaders, name -> Trait.of(name) == Trait.TENANT);
    }

    private boolean isSign(String header) {
        return isUnsureTenant(header)
                || (Trait.of(header) == Trait.LOGIN
                        && !idHeaders.contains(header)
                        && !credentialHeaders.contains(header));
    }

    /** Such a header may tell tenants apart. It may also change, so it must not make another key of a client's. */
    private boolean isUnsureTenant(String header) {
        return isOfTenant(header)
                && Trait.of(header) != Trait.TENANT
                && !Trait.of(header).isNoise()
                && !idHeaders.contains(header);
    }

    private static boolean isOfTenant(String header) {
        return header.contains("tenant");
    }

    private static boolean haveALogin(Map<String, List<String>> headers) {
        return headers.values().stream().flatMap(List::stream).anyMatch(Cookies::canBeALogin);
    }

    private static @Nullable Object orNull(Map<String, List<String>> headers) {
        return headers.isEmpty() ? null : headers;
    }

    /**
     * Whose tokens a caller may spend; those that it is issued are bound to the first. Cookies come and go between a page
     * and its form, so only the session counts of them, and a visitor can have got a token before getting either.
     */
    public List<Object> holders(Caller caller, @Nullable CallerDetails request) {
        List<Object> holders = new ArrayList<>();
        if (request != null && caller.credentials() != null) {
            Map<String, List<String>> sent = new RequestHeaders(request).find(credentialHeaders, name -> false);
            sent.remove(COOKIE);
            Stream.of(orNull(sent), request instanceof Request known ? known.session() : null)
                    .filter(Objects::nonNull)
                    .forEach(login -> holders.add(Arrays.asList(caller.identity(), login)));
        }
        holders.add(Arrays.asList(caller.identity(), null));
        return holders;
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
