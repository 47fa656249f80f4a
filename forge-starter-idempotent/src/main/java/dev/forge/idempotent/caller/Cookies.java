package dev.forge.idempotent.caller;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** A request's cookies, without those that are known to say nothing of who is logged in. Its patterns are part of the stored format. */
public final class Cookies {

    /** Whole names, since a prefix can take in a login: {@code AWSELBAuthSessionCookie} is one. */
    private static final Predicate<String> INCIDENTAL = Pattern.compile(String.join(
                    "|",
                    // Analytics
                    "_(ga|gid|gat|gac|gcl|fbp|fbc|clck|clsk|uetsid|uetvid|ym|dd_s|ttp)(_.*)?|__utm[a-z]|_hj.*|_pk_.*",
                    "hm_lp?vt_.*|hmaccount|cnzzdata\\d+|um_distinctid|sensorsdata.*|sajssdk_.*|sbjs_.*|amcvs?_.*|s_cc|s_sq",
                    "mp_.*_mixpanel|ph_.*_posthog|ajs_.*|amp_.*|__hs.*|hubspotutk|ai_(user|session)|__stripe_[ms]id",
                    // Consent
                    "optanon.*|cookie_?consent.*|cookieyes-consent|cookielawinfo-.*|euconsent.*|usprivacy|didomi_token",
                    // Load balancers and CDNs
                    "aws(alb|albtg|elb)(cors)?|awsalbapp-\\d+|gci?lb|arraffinity.*|applicationgatewayaffinity.*",
                    "server(cors)?id|route(id)?|ingresscookie|bigipserver.*|acw_tc|aliyungf_tc|hwwafses(id|time)",
                    "__cf_bm|__cflb|_cfuvid|cf_clearance|ak_bmsc|bm_s[vz]|_abck|incap_ses_.*|visid_incap_.*"))
            .asMatchPredicate();

    /** A login that is too long for one cookie is sent in numbered parts. */
    private static final Predicate<String> LOGIN = Pattern.compile("(?!.*(csrf|xsrf|idempoten))"
                    + "(.*(token|auth|authorization|jwt|sess(ion)?([-_]?(id|cookie))?)|(.*[-_.])?sid)([-_.]\\d+)?")
            .asMatchPredicate();

    private static final Predicate<String> PLACEHOLDER = Pattern.compile(
                    "(?i)(bearer ?)?(null|undefined|true|false|0|1|\"\")?")
            .asMatchPredicate();

    record Cookie(String pair, String name, String value, boolean namedLikeALogin) {

        Trait trait() {
            return Trait.of(name.toLowerCase(Locale.ROOT));
        }
    }

    private final List<Cookie> cookies = new ArrayList<>();

    /** Takes the lines of the {@code Cookie} header, of which HTTP/2 sends one for each cookie. */
    public Cookies(List<String> lines) {
        for (String line : lines) {
            for (String pair : StringUtils.tokenizeToStringArray(line, ";")) {
                int equals = pair.indexOf('=');
                String name = pair.substring(0, Math.max(0, equals)).strip();
                String lowerCase = name.toLowerCase(Locale.ROOT);
                if (!INCIDENTAL.test(lowerCase)) {
                    cookies.add(
                            new Cookie(pair, name, pair.substring(equals + 1).strip(), LOGIN.test(lowerCase)));
                }
            }
        }
        cookies.sort(Comparator.comparing(Cookie::name));
    }

    /**
     * Whether the value of a header or a cookie can be one user's. Were {@code Bearer undefined} or {@code hasToken=true}
     * taken for the login, the cookie that really is one would not count, and two users would share their results.
     */
    public static boolean canBeALogin(String value) {
        return !PLACEHOLDER.test(value);
    }

    List<Cookie> all() {
        return cookies;
    }

    public boolean haveALogin() {
        return cookies.stream().anyMatch(cookie -> cookie.namedLikeALogin() && canBeALogin(cookie.value()));
    }

    /** Those that count, as one line in a fixed order; empty if none does. */
    public String line(boolean loginsOnly) {
        return cookies.stream()
                .filter(cookie -> !loginsOnly || cookie.namedLikeALogin())
                .map(Cookie::pair)
                .collect(Collectors.joining("; "));
    }

    @Nullable
    String valueOf(String name) {
        return cookies.stream()
                .filter(cookie -> cookie.name().equals(name))
                .map(Cookie::value)
                .findFirst()
                .orElse(null);
    }
}
