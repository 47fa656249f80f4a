package dev.forge.idempotent.caller;

import dev.forge.idempotent.CallerDetails;
import dev.forge.idempotent.spi.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.util.StringUtils;

/** Reads a request's headers, cookies and query for what they say of its sender. */
public final class RequestHeaders {

    static final String COOKIE = "cookie";

    private static final Pattern FORWARDED_HOST = Pattern.compile("(?i)\\bhost=\"?([^;,\"]+)");
    private static final Pattern HOST_NAME = Pattern.compile("(?![\\d.]+(:|$))([^:\\[]+?)\\.?(:\\d*)?");

    private final CallerDetails details;
    private final Request request;
    private final List<String> names;

    public RequestHeaders(CallerDetails details) {
        this.details = details;
        this.request = details instanceof Request whole ? whole : Request.NONE;
        this.names = lowerCase(request.headerNames());
    }

    static List<String> lowerCase(List<String> names) {
        List<String> lower = new ArrayList<>(names);
        lower.replaceAll(name -> name.toLowerCase(Locale.ROOT));
        return lower;
    }

    /** The headers with these names, and those whose names pass the test. One that is blank counts as absent. */
    Map<String, List<String>> find(List<String> listed, Predicate<String> also) {
        Map<String, List<String>> found = new TreeMap<>();
        listed.forEach(name -> put(name, found));
        for (String name : names) {
            if (also.test(name)) {
                put(name, found);
            }
        }
        return found;
    }

    private void put(String name, Map<String, List<String>> found) {
        List<String> values = details.headers(name);
        if (!values.isEmpty() && values.stream().anyMatch(StringUtils::hasText)) {
            found.put(name, values);
        }
    }

    Cookies cookies() {
        return new Cookies(details.headers(COOKIE));
    }

    /** The headers and cookies that are neither a login nor noise, as a value to hash. */
    public Object besideTheLogin() {
        return List.of(
                find(List.of(), name -> !name.equals(COOKIE) && isOwnPart(Trait.of(name))),
                cookies().all().stream()
                        .filter(cookie -> !cookie.namedLikeALogin())
                        .map(Cookies.Cookie::pair)
                        .toList());
    }

    private static boolean isOwnPart(Trait trait) {
        return !trait.isNoise() && trait != Trait.LOGIN && trait != Trait.ADDRESS;
    }

    /** For a user's name, which may be another person's in another tenant. */
    Evidence evidenceOfTenant(Map<String, List<String>> tenantHeaders) {
        Evidence evidence = new Evidence();
        tenantHeaders.forEach((name, values) -> evidence.add(true, "the header " + name, values));
        evidence.add(true, "the host name", hostNames());
        return evidence;
    }

    /**
     * For a caller with no name, whose login can be anywhere.
     *
     * @param logins the headers that are known to be logins
     * @param loginKnown whether it has sent one that can be a user's. Otherwise its address is all that tells it apart
     */
    Evidence evidenceOfStranger(Predicate<String> logins, Cookies cookies, boolean loginKnown) {
        Evidence evidence = new Evidence();
        boolean byAddress = !loginKnown;
        for (String pair : StringUtils.tokenizeToStringArray(request.query(), "&")) {
            String name = pair.substring(0, Math.max(0, pair.indexOf('=')));
            if (Trait.of(name.toLowerCase(Locale.ROOT)) == Trait.LOGIN) {
                evidence.add(true, "the parameter " + name, List.of(pair));
                byAddress &= !Cookies.canBeALogin(pair.substring(name.length() + 1));
            }
        }
        for (Cookies.Cookie cookie : cookies.all()) {
            boolean login = cookie.namedLikeALogin() || cookie.trait().mayBeALogin();
            evidence.add(login, "the cookie " + cookie.name(), List.of(cookie.value()));
        }
        boolean withAddress = byAddress;
        find(List.of(), name -> !name.equals(COOKIE) && (logins.test(name) || counts(Trait.of(name), withAddress)))
                .forEach((name, values) ->
                        evidence.add(logins.test(name) || Trait.of(name).mayBeALogin(), "the header " + name, values));
        evidence.add(false, "the host name", hostNames());
        // An RPC comes from whichever instance of its consumer makes the attempt.
        if (byAddress && request.host() != null) {
            evidence.add(false, "the address", List.of(Objects.toString(details.address(), "")));
        }
        return evidence;
    }

    private static boolean counts(Trait trait, boolean withAddress) {
        return trait == Trait.ADDRESS ? withAddress : !trait.isNoise();
    }

    /** Without ports, and without addresses, which a load balancer gives to each of its targets. */
    private List<String> hostNames() {
        List<String> hosts = new ArrayList<>();
        String own = request.host();
        if (own != null) {
            hosts.add(own);
        }
        details.headers("x-forwarded-host")
                .forEach(line -> hosts.addAll(List.of(StringUtils.tokenizeToStringArray(line, ","))));
        details.headers("forwarded")
                .forEach(line -> FORWARDED_HOST.matcher(line).results().forEach(host -> hosts.add(host.group(1))));
        List<String> names = new ArrayList<>(1);
        for (String host : hosts) {
            Matcher name = HOST_NAME.matcher(host.toLowerCase(Locale.ROOT));
            if (name.matches() && !names.contains(name.group(2))) {
                names.add(name.group(2));
            }
        }
        return names;
    }
}
