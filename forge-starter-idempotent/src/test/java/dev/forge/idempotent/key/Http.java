package dev.forge.idempotent.key;

import dev.forge.idempotent.spi.Request;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A request to make keys of. Its headers are its attributes too. */
public record Http(String user, Map<String, String> sent, String address, Object target) implements Request {

    public Http(String user, Map<String, String> sent) {
        this(user, sent, null, "POST /a");
    }

    static Http of(String user, String... header) {
        return new Http(user, header.length == 0 ? Map.of() : Map.of(header[0], header[1]), "10.0.0.1", "POST /a");
    }

    @Override
    public Principal principal() {
        return user == null ? null : () -> user;
    }

    @Override
    public List<String> headers(String name) {
        return Stream.ofNullable(sent.get(name)).toList();
    }

    @Override
    public List<String> headerNames() {
        return List.copyOf(sent.keySet());
    }

    @Override
    public Object attribute(String name) {
        return sent.get(name);
    }
}
