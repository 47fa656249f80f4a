package dev.forge.idempotent.spi;

import dev.forge.idempotent.CallerDetails;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The request behind a call. */
public interface Request extends CallerDetails {

    /** Stands for the request of a call that has none. */
    Request NONE = () -> null;

    /**
     * What it asks for besides the arguments, as a value to hash: for HTTP the method, the path and the parameters. It is
     * only read when it counts.
     */
    @Nullable
    Object target();

    default List<String> headerNames() {
        return List.of();
    }

    /** The host that an HTTP request was sent to. */
    default @Nullable String host() {
        return null;
    }

    /** The query of an HTTP request, as it was sent. */
    default @Nullable String query() {
        return null;
    }

    /** The id of its live session. */
    default @Nullable String session() {
        return null;
    }

    /** A bean that knows the request which this thread serves. */
    interface Source {
        @Nullable
        Request current();

        /** The same, in a form that another thread can read after the request has ended. */
        default @Nullable Request lasting() {
            return current();
        }
    }
}
