package dev.forge.idempotent.caller;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * What the name of a header suggests about its value. The first constant that matches applies. No pattern can know every
 * login, so a name that matches none is {@link #UNKNOWN}, and is treated as if it could be one. {@link #LOGIN} and
 * {@link #TENANT} decide what goes into keys, so they are part of the stored format.
 */
enum Trait {
    /** Worded like a login, but the same for many users or new for each page. */
    FALSE_LOGIN("user-agent|sec-(fetch|ch|gpc).*|.*(csrf|xsrf|idempoten).*"),
    LOGIN(".*(token|ticket|jwt|auth|authorization|session([-_]?id)?|api[-_]?key|user([-_]?(id|name))?)"),
    /** Can differ between two attempts of one caller. */
    NOISE(String.join(
            "|",
            // Tracing
            ".*(trace|span-?id|request[-_]?(id|start)|correlation|datadog).*|(x-)?b3(-.*)?|baggage|sw8.*|newrelic",
            // Content negotiation and analytics
            "accept(-.*)?|content-(type|length|encoding|language)|if-.*|range|cache-control|pragma|priority",
            "referer|dnt|x-requested-with|upgrade-insecure-requests",
            // The way that it took
            "connection|keep-alive|te|transfer-encoding|upgrade|expect|via|(x-)?http2-.*|grpc-.*|cf-ray|cdn-loop",
            "host|x-forwarded-(host|proto|scheme|ssl|port|prefix|server)|x-amz-cf-id|x-envoy-expected-.*",
            // The attempt
            "(.*-)?date|.*(timestamp|nonce|retry|retries|attempt).*")),
    /** The client's address, as a proxy tells it. */
    ADDRESS("forwarded|x-(original-)?forwarded-for|x-real-ip|(cf-connecting|true-client)-ip|x-envoy-external-address"),
    /** Names a tenant, and so is the same on every retry. */
    TENANT(".*tenant([-_]?(id|code|name|no))?"),
    /** May be a part of a login, as {@code X-Auth-Key} is, and may as well be new for each request. */
    NEAR_LOGIN(".*(token|auth|jwt|user).*"),
    UNKNOWN(".*");

    /** Clients choose the names. */
    private static final int MAX_REMEMBERED = 1000;

    private static final Map<String, Trait> OF_NAME = new ConcurrentHashMap<>();

    private final Pattern names;

    Trait(String names) {
        this.names = Pattern.compile(names, Pattern.DOTALL);
    }

    /** Takes a name in lower case. The patterns of logins hold for cookies and query parameters too. */
    static Trait of(String name) {
        Trait trait = OF_NAME.get(name);
        if (trait == null) {
            trait = Arrays.stream(values())
                    .filter(each -> each.names.matcher(name).matches())
                    .findFirst()
                    .orElseThrow();
            if (OF_NAME.size() < MAX_REMEMBERED) {
                OF_NAME.put(name, trait);
            }
        }
        return trait;
    }

    boolean isNoise() {
        return this == NOISE || this == FALSE_LOGIN;
    }

    boolean mayBeALogin() {
        return this == LOGIN || this == NEAR_LOGIN;
    }
}
