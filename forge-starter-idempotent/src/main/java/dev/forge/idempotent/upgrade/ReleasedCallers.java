package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.CallerResolver;
import dev.forge.idempotent.caller.Caller;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.caller.Cookies;
import dev.forge.idempotent.spi.Request;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Callers as the released formats found them. */
record ReleasedCallers(@Nullable CallerResolver resolver, List<String> idHeaders, List<String> credentialHeaders) {

    private static final Predicate<String> LOOKS_LIKE_A_LOGIN = Pattern.compile(
                    "(?!.*(csrf|xsrf|idempoten)).*(token|auth|authorization|session([-_]?id)?|api[-_]?key)")
            .asMatchPredicate();

    private static final String COOKIE = "cookie";

    /** Version 1 counted every cookie, and knew of no unlisted tenant header and of no Sa-Token login. */
    ReleasedCaller inVersion1(@Nullable Principal user, @Nullable Request given) {
        Request request = given == null ? Request.NONE : given;
        Principal principal = user != null ? user : request.principal();
        String resolved =
                resolver == null ? null : resolver.resolve(new CallerFinder.Authenticated(principal, request));
        if (StringUtils.hasText(resolved)) {
            return ReleasedCaller.known(resolved, null);
        }
        Map<String, List<String>> ids = headers(request, idHeaders.stream());
        if (principal != null && StringUtils.hasText(principal.getName())) {
            return named(principal.getName(), ids);
        }
        return given == null
                ? ReleasedCaller.NOBODY
                : unnamed(request, ids, headers(request, credentialHeaders.stream()));
    }

    /**
     * Version 2 took every header with "tenant" in its name for an id, and left out the cookies that were no login. It
     * found a user's name as today, which saves asking the resolver and Sa-Token again.
     */
    ReleasedCaller inVersion2(Caller today, @Nullable Request request) {
        if (request == null || today.isNobody() || today.isResolved()) {
            return ReleasedCaller.known(today.identity(), null);
        }
        Map<String, List<String>> ids =
                headers(request, Stream.concat(idHeaders.stream(), names(request, ReleasedCallers::isOfTenant)));
        Object user = CallerFinder.userIn(today.identity());
        if (user != null) {
            return named(user, ids);
        }
        Map<String, List<String>> credentials = headers(request, credentialHeaders.stream());
        if (credentials == null || !credentials.containsKey(COOKIE)) {
            return unnamed(request, ids, credentials);
        }
        Cookies cookies = new Cookies(credentials.remove(COOKIE));
        boolean loginKnown = cookies.haveALogin()
                || credentials.values().stream().flatMap(List::stream).anyMatch(Cookies::canBeALogin);
        String counted = cookies.line(loginKnown);
        if (!counted.isEmpty()) {
            credentials.put(COOKIE, List.of(counted));
        }
        Object signs = credentials.isEmpty() || identifies(ids) || loginKnown ? null : signs(request);
        return signs != null
                ? new ReleasedCaller(ids, credentials, "", List.of(credentials, signs))
                : unnamed(request, ids, credentials.isEmpty() ? null : credentials);
    }

    private static ReleasedCaller named(Object user, @Nullable Map<String, List<String>> ids) {
        return ReleasedCaller.known(ids == null ? user : List.of(user, ids), null);
    }

    private static ReleasedCaller unnamed(
            Request request, @Nullable Map<String, List<String>> ids, @Nullable Map<String, List<String>> credentials) {
        return credentials != null || identifies(ids)
                ? ReleasedCaller.known(ids, credentials)
                : new ReleasedCaller(ids, null, Objects.toString(request.address(), ""), signs(request));
    }

    List<Object> holders(ReleasedCaller caller, @Nullable Request request) {
        List<Object> holders = new ArrayList<>();
        if (request != null && caller.credentials() != null) {
            Object sent = headers(request, credentialHeaders.stream().filter(name -> !name.equalsIgnoreCase(COOKIE)));
            Stream.of(sent, request.session())
                    .filter(Objects::nonNull)
                    .forEach(login -> holders.add(Arrays.asList(caller.identity(), login)));
        }
        holders.add(Arrays.asList(caller.identity(), null));
        return holders;
    }

    private static boolean identifies(@Nullable Map<String, List<String>> ids) {
        return ids != null && !ids.keySet().stream().allMatch(ReleasedCallers::isOfTenant);
    }

    private static boolean isOfTenant(String header) {
        return header.contains("tenant");
    }

    private static @Nullable Object signs(Request request) {
        return headers(request, names(request, LOOKS_LIKE_A_LOGIN));
    }

    private static Stream<String> names(Request request, Predicate<String> test) {
        return request.headerNames().stream().filter(name -> test.test(name.toLowerCase(Locale.ROOT)));
    }

    private static @Nullable Map<String, List<String>> headers(Request request, Stream<String> names) {
        Map<String, List<String>> found = new TreeMap<>();
        names.forEach(given -> {
            String name = given.toLowerCase(Locale.ROOT);
            List<String> values = request.headers(name);
            if (!values.isEmpty() && values.stream().anyMatch(StringUtils::hasText)) {
                found.put(name, values);
            }
        });
        return found.isEmpty() ? null : found;
    }
}
