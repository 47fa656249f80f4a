package dev.forge.idempotent.caller;

import dev.forge.idempotent.spi.Request;
import java.security.Principal;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a thread knew of its caller when it handed work to another. One that knows neither a request nor a user stands
 * for a listener or a job.
 *
 * @param request stays readable after the request has ended
 */
public record CarriedCaller(
        @Nullable Supplier<@Nullable Request> request,
        @Nullable Principal user) {

    public static final CarriedCaller JOB = new CarriedCaller(null, null);

    private static final ThreadLocal<@Nullable CarriedCaller> CURRENT = new ThreadLocal<>();

    /** The caller that was carried to this thread. */
    public static @Nullable CarriedCaller current() {
        return CURRENT.get();
    }

    /** Makes a caller the current one, and returns the one that was. */
    public static @Nullable CarriedCaller swap(@Nullable CarriedCaller caller) {
        CarriedCaller outer = CURRENT.get();
        CURRENT.set(caller);
        return outer;
    }

    /** The request that was carried to this thread. */
    public static @Nullable Request currentRequest() {
        CarriedCaller carried = CURRENT.get();
        return carried == null || carried.request == null ? null : carried.request.get();
    }
}
