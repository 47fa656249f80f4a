package dev.forge.idempotent;

import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is known of the request behind a call. Outside a request there are no headers, attributes or address. */
public interface CallerDetails {

    /** The authenticated user. */
    default @Nullable Principal principal() {
        return null;
    }

    /** The values of a header, whose name may be in any case. */
    default List<String> headers(String name) {
        return List.of();
    }

    /** An attribute that a filter or an interceptor put on the request. */
    default @Nullable Object attribute(String name) {
        return null;
    }

    /** The client's network address. */
    default @Nullable String address() {
        return null;
    }
}
