package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.CallerResolver;
import dev.forge.idempotent.caller.Caller;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.spi.Request;
import java.security.Principal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Callers as version 1 found them. It counted every cookie, and knew of no unlisted tenant header and of no Sa-Token login. */
record Version1Callers(@Nullable CallerResolver resolver, List<String> idHeaders, List<String> credentialHeaders) {

    private static final Pattern LOOKS_LIKE_A_LOGIN =
            Pattern.compile("(?!.*(csrf|xsrf|idempoten)).*(token|auth|authorization|session([-_]?id)?|api[-_]?key)");

    Caller of(@Nullable Principal user, @Nullable Request given) {
        Request request = given == null ? Request.NONE : given;
        Principal principal = user != null ? user : request.principal();
        String resolved =
                resolver == null ? null : resolver.resolve(new CallerFinder.Authenticated(principal, request));
        if (StringUtils.hasText(resolved)) {
            return Caller.known(resolved, null);
        }
        Map<String, List<String>> ids = headers(request, idHeaders.stream());
        if (principal != null && StringUtils.hasText(principal.getName())) {
            return Caller.known(ids == null ? principal.getName() : List.of(principal.getName(), ids), null);
        }
        if (given == null) {
            return Caller.NOBODY;
        }
        Map<String, List<String>> credentials = headers(request, credentialHeaders.stream());
        if (credentials != null || (ids != null && !ids.keySet().stream().allMatch(name -> name.contains("tenant")))) {
            return Caller.known(ids, credentials);
        }
        Object signs = headers(
                request,
                request.headerNames().stream()
                        .filter(name -> LOOKS_LIKE_A_LOGIN
                                .matcher(name.toLowerCase(Locale.ROOT))
                                .matches()));
        return new Caller(ids, null, Objects.toString(request.address(), ""), signs);
    }

    List<Object> holders(Caller caller, @Nullable Request request) {
        List<Object> holders = new ArrayList<>();
        if (request != null && caller.credentials() != null) {
            Object sent = headers(request, credentialHeaders.stream().filter(name -> !name.equalsIgnoreCase("cookie")));
            Stream.of(sent, request.session())
                    .filter(Objects::nonNull)
                    .forEach(login -> holders.add(Arrays.asList(caller.identity(), login)));
        }
        holders.add(Arrays.asList(caller.identity(), null));
        return holders;
    }

    private static @Nullable Map<String, List<String>> headers(Request request, Stream<String> names) {
        Map<String, List<String>> found = new TreeMap<>();
        names.map(name -> name.toLowerCase(Locale.ROOT))
                .filter(name -> request.headers(name).stream().anyMatch(StringUtils::hasText))
                .forEach(name -> found.put(name, request.headers(name)));
        return found.isEmpty() ? null : found;
    }
}
