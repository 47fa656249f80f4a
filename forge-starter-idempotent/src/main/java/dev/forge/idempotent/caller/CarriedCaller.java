package dev.forge.idempotent.caller;

import dev.forge.idempotent.spi.Request;
import java.security.Principal;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a thread knew of its caller when it handed work to another.
 *
 * @param request stays readable after the request has ended
 * @param job whether it ran a listener or a job, which is slow to ask
 */
public record CarriedCaller(
        @Nullable Supplier<@Nullable Request> request,
        @Nullable Principal user,
        BooleanSupplier job) {

    public static final CarriedCaller JOB = new CarriedCaller(null, null, () -> true);

    private static final ThreadLocal<@Nullable CarriedCaller> CURRENT = new ThreadLocal<>();

    public CarriedCaller(@Nullable Supplier<@Nullable Request> request, @Nullable Principal user) {
        this(request, user, () -> false);
    }

    /** Whether it is a job's, or a user's outside any request. */
    public boolean needsNoRequest() {
        return request == null && (user != null || job.getAsBoolean());
    }

    /** The caller that was carried to this thread. */
    public static @Nullable CarriedCaller current() {
        return CURRENT.get();
    }

    /** For a listener, which is a job unless a request or a user has led to it. */
    public static CarriedCaller currentOrJob() {
        CarriedCaller carried = CURRENT.get();
        return carried == null || (carried.request == null && carried.user == null) ? JOB : carried;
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
