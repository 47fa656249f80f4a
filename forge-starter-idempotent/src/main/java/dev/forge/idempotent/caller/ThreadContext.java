package dev.forge.idempotent.caller;

import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.Request;
import java.security.Principal;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Carries the caller and the parent call to the thread that runs a task. Each application context has an instance, which knows its
 * request sources. All open instances are asked, because threads and Micrometer's registry belong to the whole JVM.
 */
public final class ThreadContext implements AutoCloseable {

    private static final List<ThreadContext> OPEN = new CopyOnWriteArrayList<>();

    private final List<Request.Source> requests;
    private final Supplier<@Nullable Principal> user;
    private final BooleanSupplier guarding;

    public ThreadContext(List<Request.Source> requests, Supplier<@Nullable Principal> user, BooleanSupplier guarding) {
        this.guarding = guarding;
        this.requests = requests;
        this.user = user;
        OPEN.add(this);
    }

    @Override
    public void close() {
        OPEN.remove(this);
    }

    /** Any task of the application's, to run with what this thread knows now. */
    public static Runnable carry(Runnable task) {
        return capture(caller()).apply(task);
    }

    /** As {@link #carry}, for a task that goes on with a guarded call. */
    public static Runnable carryGuarded(Runnable task) {
        return capture(caller(true)).apply(task);
    }

    /** An executor for tasks that go on with a guarded call, which run with what this thread knows now. */
    public static Executor carrying(Executor target) {
        UnaryOperator<Runnable> context = capture(caller(true));
        return task -> target.execute(context.apply(task));
    }

    /** This thread's caller, in a form that another thread can use at any time; null if it has none. */
    static @Nullable CarriedCaller caller() {
        return caller(Completion.innermost() != null || Parent.ofThread() != null);
    }

    /** Recognising a job takes a copy of the stack, so that is made only for the tasks of a {@code guarded} call. */
    private static @Nullable CarriedCaller caller(boolean guarded) {
        Request request = null;
        Principal principal = null;
        boolean servesRequests = false;
        for (ThreadContext context : OPEN) {
            if (!context.guarding.getAsBoolean()) {
                continue;
            }
            principal = principal != null ? principal : context.user.get();
            for (Request.Source source : context.requests) {
                request = request != null ? request : source.lasting();
                servesRequests = true;
            }
        }
        return callerOf(request, principal, guarded && servesRequests);
    }

    /** Combines the thread's own request and user with the caller that was carried to it. */
    static @Nullable CarriedCaller callerOf(@Nullable Request request, @Nullable Principal user, boolean orJob) {
        if (request != null) {
            return new CarriedCaller(() -> request, user);
        }
        CarriedCaller carried = CarriedCaller.current();
        if (user != null) {
            return new CarriedCaller(carried == null ? null : carried.request(), user);
        }
        boolean nameless = carried == null || (carried.request() == null && carried.user() == null);
        return nameless && orJob ? new CarriedCaller(null, null, JobDetector.ofThisThread()) : carried;
    }

    private static UnaryOperator<Runnable> capture(@Nullable CarriedCaller caller) {
        Completion call = Completion.innermost();
        Parent parent = Parent.ofThread();
        if (caller == null && call == null && parent == null) {
            return UnaryOperator.identity();
        }
        return task -> () -> {
            CarriedCaller outer = CarriedCaller.swap(caller);
            try {
                Invocation.unchecked(() -> Parent.with(
                        parent,
                        () -> Completion.asCurrent(call, () -> {
                            task.run();
                            return null;
                        })));
            } finally {
                CarriedCaller.swap(outer);
            }
        };
    }
}
