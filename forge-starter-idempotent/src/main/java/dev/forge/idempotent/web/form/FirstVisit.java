package dev.forge.idempotent.web.form;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.web.RequestView;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.StringUtils;

/**
 * Keeps a visitor one caller across the form post that begins their session, as a flash message does.
 *
 * <p>That post leaves a note in the new session. When the same post comes again with the session's cookie, the guard is
 * shown it with the cookies that it had the first time. Only the session's owner can have the note, and every other
 * request of theirs is known by the session as usual.
 */
public final class FirstVisit {

    /** Names the post in its request, and the note in the session. */
    private static final String ATTRIBUTE = FirstVisit.class.getName();

    private FirstVisit() {}

    /**
     * It is stored as a text, which any session's serializer takes.
     *
     * @param post a digest of the post's address, fields and token
     * @param expiredCookie the cookie of a session that had ended, if the post came with one
     * @param newCookies the names of other cookies that the answer began
     * @param attributes the names of those that the session had after the post
     */
    private record Note(String post, String expiredCookie, List<String> newCookies, List<String> attributes) {

        String text() {
            return String.join("\n", post, expiredCookie, String.join(";", newCookies), String.join("\n", attributes));
        }

        static Note of(String text) {
            List<String> lines = List.of(text.split("\n", -1));
            return new Note(
                    lines.get(0), lines.get(1), List.of(lines.get(2).split(";", -1)), lines.subList(3, lines.size()));
        }

        /** A session that has gained an attribute may have gained a login, which must not pass for a visitor's. */
        boolean covers(RequestView view, HttpSession session) {
            return attributes.containsAll(attributesOf(session)) && post.equals(digestOf(view));
        }
    }

    /** The request that a guarded call should take its caller from. {@code view} is of the given one. */
    public static HttpServletRequest asFirstSent(HttpServletRequest request, RequestView view) {
        if (!view.isFormPost()) {
            return request;
        }
        if (request.getAttribute(ATTRIBUTE) == null) {
            request.setAttribute(ATTRIBUTE, view);
        }
        HttpSession session = request.getSession(false);
        Note note = session != null && session.getAttribute(ATTRIBUTE) instanceof String text ? Note.of(text) : null;
        if (session == null || note == null || !note.covers(view, session)) {
            return request;
        }
        List<String> cookies = cookiesOf(request)
                .map(cookie -> isOfSession(cookie, request) ? note.expiredCookie() : cookie)
                .filter(cookie -> !cookie.isEmpty() && !note.newCookies().contains(nameOf(cookie)))
                .toList();
        return new WithCookies(request, cookies.isEmpty() ? List.of() : List.of(String.join("; ", cookies)));
    }

    /** Leaves the note, if the request is a guarded form post that has begun a session. */
    public static void noteNewSession(HttpServletRequest request, HttpServletResponse response) {
        if (!(request.getAttribute(ATTRIBUTE) instanceof RequestView post)) {
            return;
        }
        HttpSession session = request.getSession(false);
        if (session == null || !session.isNew() || session.getId().equals(request.getRequestedSessionId())) {
            return;
        }
        List<String> sent = cookiesOf(request).map(FirstVisit::nameOf).toList();
        Note note = new Note(
                digestOf(post),
                cookiesOf(request)
                        .filter(cookie -> isOfSession(cookie, request))
                        .findFirst()
                        .orElse(""),
                response.getHeaders(HttpHeaders.SET_COOKIE).stream()
                        .map(FirstVisit::nameOf)
                        .filter(name -> !sent.contains(name))
                        .toList(),
                attributesOf(session));
        session.setAttribute(ATTRIBUTE, note.text());
    }

    private static List<String> attributesOf(HttpSession session) {
        List<String> names = Collections.list(session.getAttributeNames());
        names.remove(ATTRIBUTE);
        return names;
    }

    private static String digestOf(RequestView post) {
        MessageDigest sha256 = Digest.sha256();
        sha256.update(List.of(post.target(), post.tokens()).toString().getBytes(StandardCharsets.UTF_8));
        return Digest.finish(sha256).toString();
    }

    private static Stream<String> cookiesOf(HttpServletRequest request) {
        return Collections.list(request.getHeaders(HttpHeaders.COOKIE)).stream()
                .flatMap(line -> Arrays.stream(StringUtils.tokenizeToStringArray(line, ";")));
    }

    private static String nameOf(String cookie) {
        return cookie.substring(0, Math.max(0, cookie.indexOf('=')));
    }

    /** The cookie can have any name. Its value starts with the session's id, which Spring Session encodes as Base64. */
    private static boolean isOfSession(String cookie, HttpServletRequest request) {
        String id = Objects.toString(request.getRequestedSessionId(), "");
        String value = cookie.substring(cookie.indexOf('=') + 1);
        return !id.isEmpty()
                && (value.startsWith(id)
                        || value.startsWith(Base64.getEncoder().encodeToString(id.getBytes(StandardCharsets.UTF_8))));
    }

    /** A request that has the given lines of cookies, and no session. */
    private static final class WithCookies extends HttpServletRequestWrapper {

        private final List<String> lines;

        WithCookies(HttpServletRequest request, List<String> lines) {
            super(request);
            this.lines = lines;
        }

        @Override
        public Enumeration<String> getHeaders(String name) {
            return HttpHeaders.COOKIE.equalsIgnoreCase(name) ? Collections.enumeration(lines) : super.getHeaders(name);
        }

        @Override
        public Enumeration<String> getHeaderNames() {
            List<String> names = new ArrayList<>(Collections.list(super.getHeaderNames()));
            names.removeIf(name -> lines.isEmpty() && HttpHeaders.COOKIE.equalsIgnoreCase(name));
            return Collections.enumeration(names);
        }

        @Override
        public @Nullable HttpSession getSession(boolean create) {
            return create ? super.getSession(true) : null;
        }
    }
}
