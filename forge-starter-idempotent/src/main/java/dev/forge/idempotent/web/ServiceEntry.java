package dev.forge.idempotent.web;

import dev.forge.idempotent.call.Body;
import dev.forge.idempotent.call.Entry;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The call of a service whose body may run on another thread. It has the request's caller, but not its key or token. */
public record ServiceEntry(
        @Override Incoming request, @Override Locale locale) implements Entry {

    @Override
    public @Nullable Object around(Body method) throws Throwable {
        return request.asCurrent(method);
    }
}
