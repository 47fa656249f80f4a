package dev.forge.idempotent.web.servlet;

import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.web.Recording;
import dev.forge.idempotent.web.Recording.Loss;
import dev.forge.idempotent.web.Response;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * Passes everything on until a guarded handler starts. From then it holds the body back and notes which headers are
 * set, so that those of the filters around it stay each request's own.
 */
final class HeldServletResponse extends HttpServletResponseWrapper implements Recording.Holder {

    static final String ATTRIBUTE = HeldServletResponse.class.getName();

    private final BooleanSupplier outputIsGuarded;
    private final Recording recording = new Recording();
    private final Set<String> setByHandler = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private @Nullable HeldBody body;
    private @Nullable PrintWriter writer;
    private @Nullable String writerCharset;
    private @Nullable String language;
    private @Nullable String redirect;
    private boolean finished;

    HeldServletResponse(HttpServletResponse response, BooleanSupplier outputIsGuarded) {
        super(response);
        this.outputIsGuarded = outputIsGuarded;
    }

    static @Nullable HeldServletResponse of(ServletRequest request) {
        return request.getAttribute(ATTRIBUTE) instanceof HeldServletResponse held ? held : null;
    }

    /** Sends a response that is complete. */
    static void send(Response whole, HttpServletResponse response) throws IOException {
        response.setStatus(whole.status());
        whole.headers().forEach((name, values) -> {
            response.setHeader(name, values.get(0));
            values.stream().skip(1).forEach(value -> response.addHeader(name, value));
        });
        Response.exposeOurs(response::getHeaders, response::addHeader);
        if (whole.body().length == 0 && !whole.redirect()) {
            response.setContentLength(0);
        }
        sendBody(whole, response);
    }

    private static void sendBody(Response whole, HttpServletResponse response) throws IOException {
        if (whole.redirect()) {
            response.sendRedirect(Objects.requireNonNull(whole.headers().get(HttpHeaders.LOCATION))
                    .get(0));
        } else if (whole.body().length > 0) {
            response.setContentLength(whole.body().length);
            response.getOutputStream().write(whole.body());
        }
    }

    @Override
    public Recording recording() {
        return recording;
    }

    /** Records the response, and only then lets the client have it. */
    void finish() throws IOException {
        if (finished) {
            return;
        }
        finished = true;
        HttpServletResponse real = (HttpServletResponse) getResponse();
        Response replay = recording.replay();
        if (replay != null) {
            abandon();
            send(replay, real);
        } else if (recording.isHolding()) {
            Response rendered = rendered();
            Futures.await(recording.finish(rendered));
            resetHeld();
            markReplay();
            sendBody(rendered, real);
        } else {
            markReplay();
            if (redirect != null) {
                real.sendRedirect(redirect);
            } else if (body != null) {
                body.release();
            }
        }
    }

    /** What is rendered from here on is an error, and not the handler's value. */
    void abandon() {
        Futures.await(recording.giveUp(Loss.NOT_RENDERED));
        resetHeld();
    }

    private Response rendered() {
        if (writerCharset != null) {
            setCharacterEncoding(writerCharset);
        }
        Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        if (redirect != null) {
            headers.put(HttpHeaders.LOCATION, List.of(redirect));
        }
        if (language != null) {
            headers.put(HttpHeaders.CONTENT_LANGUAGE, List.of(language));
        }
        if (containsHeader(HttpHeaders.LOCATION)) {
            // The redirects that Servlet 6.1 added set it behind this wrapper.
            setByHandler.add(HttpHeaders.LOCATION);
        }
        setByHandler.forEach(name -> headers.putIfAbsent(name, List.copyOf(getHeaders(name))));
        if (getContentType() != null) {
            headers.put(HttpHeaders.CONTENT_TYPE, List.of(getContentType()));
        }
        return new Response(getStatus(), headers, body == null ? new byte[0] : body.bytes(), redirect != null);
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        return passesOn() ? super.getOutputStream() : body();
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        if (passesOn()) {
            return super.getWriter();
        }
        if (writer == null) {
            writerCharset = getCharacterEncoding();
            setCharacterEncoding(writerCharset);
            writer = body().writer(writerCharset);
        }
        return writer;
    }

    @Override
    public void flushBuffer() throws IOException {
        if (passesOn()) {
            super.flushBuffer();
        } else {
            body().flush();
        }
    }

    @Override
    public void resetBuffer() {
        super.resetBuffer();
        resetHeld();
    }

    @Override
    public void reset() {
        super.reset();
        resetHeld();
        writer = null;
        writerCharset = null;
        language = null;
    }

    @Override
    public boolean isCommitted() {
        return redirect != null || super.isCommitted();
    }

    @Override
    public void sendRedirect(String location) throws IOException {
        if (recording.isHolding()) {
            resetHeld();
            setStatus(SC_FOUND);
            redirect = location;
        } else if (recording.replay() == null) {
            markReplay();
            super.sendRedirect(location);
        }
    }

    @Override
    public void sendError(int status) throws IOException {
        if (recording.replay() == null) {
            abandon();
            super.sendError(status);
        }
    }

    @Override
    public void sendError(int status, String message) throws IOException {
        if (recording.replay() == null) {
            abandon();
            super.sendError(status, message);
        }
    }

    @Override
    public void setLocale(Locale locale) {
        language = recording.isHolding() && locale != null ? locale.toLanguageTag() : null;
        super.setLocale(locale);
    }

    @Override
    public void setHeader(String name, String value) {
        super.setHeader(noted(name), value);
    }

    @Override
    public void addHeader(String name, String value) {
        super.addHeader(noted(name), value);
    }

    @Override
    public void setDateHeader(String name, long date) {
        super.setDateHeader(noted(name), date);
    }

    @Override
    public void addDateHeader(String name, long date) {
        super.addDateHeader(noted(name), date);
    }

    @Override
    public void setIntHeader(String name, int value) {
        super.setIntHeader(noted(name), value);
    }

    @Override
    public void addIntHeader(String name, int value) {
        super.addIntHeader(noted(name), value);
    }

    private String noted(String name) {
        if (recording.isHolding() && name != null) {
            setByHandler.add(name);
        }
        return name;
    }

    private boolean passesOn() {
        markReplay();
        return body == null && !recording.isHolding() && recording.replay() == null && !outputIsGuarded.getAsBoolean();
    }

    private void markReplay() {
        if (recording.rendersStoredValue()) {
            super.setHeader(Response.REPLAYED, "true");
            Response.exposeOurs(super::getHeaders, super::addHeader);
        }
    }

    private HeldBody body() {
        if (body == null) {
            body = new HeldBody(getResponse(), recording);
        }
        return body;
    }

    private void resetHeld() {
        redirect = null;
        if (body != null) {
            body.clear();
        }
    }
}
