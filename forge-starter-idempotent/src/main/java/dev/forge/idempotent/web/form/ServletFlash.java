package dev.forge.idempotent.web.form;

import dev.forge.idempotent.web.Response;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.FlashMap;
import org.springframework.web.servlet.FlashMapManager;
import org.springframework.web.servlet.support.RequestContextUtils;
import org.springframework.web.util.UriComponents;
import org.springframework.web.util.UriComponentsBuilder;

/** What a redirect of Spring MVC keeps in the session. A second click may have another session than the first. */
public record ServletFlash(HttpServletRequest request, HttpServletResponse response) {

    /** The flash attribute that tells a page that its other ones are an earlier post's. */
    private static final String REPLAYED = "idempotentReplayed";

    Map<String, Object> messages() {
        FlashMap messages = RequestContextUtils.getOutputFlashMap(request);
        return messages == null ? Map.of() : messages;
    }

    /** A container writes a new session's id into the address, and no other request may be given that. */
    Response withoutSessionId(Response redirect) {
        HttpSession session = request.getSession(false);
        return session == null
                ? redirect
                : redirect.withLocation(locationOf(redirect)
                        .replaceFirst(";[^;/?#=]+=" + Pattern.quote(session.getId()) + "[^;/?#]*", ""));
    }

    /** Leaves the messages for the page that a stored redirect leads to. */
    void leaveFor(Response redirect, Map<String, Object> messages) {
        FlashMap flash = RequestContextUtils.getOutputFlashMap(request);
        FlashMapManager manager = RequestContextUtils.getFlashMapManager(request);
        if (messages.isEmpty() || flash == null || manager == null) {
            return;
        }
        String location = locationOf(redirect);
        // The browser has not followed the first click's redirect, so those messages would show on a later visit.
        manager.retrieveAndUpdate(visitTo(location), response);
        flash.putAll(messages);
        flash.put(REPLAYED, true);
        RequestContextUtils.saveOutputFlashMap(location, request, response);
    }

    private HttpServletRequest visitTo(String location) {
        UriComponents target = UriComponentsBuilder.fromUriString(location).build();
        return new HttpServletRequestWrapper(request) {
            @Override
            public String getRequestURI() {
                return TokenForms.resolve(target, request.getRequestURI());
            }

            @Override
            public @Nullable String getQueryString() {
                return target.getQuery();
            }
        };
    }

    private static String locationOf(Response redirect) {
        return Objects.requireNonNull(redirect.location());
    }
}
