package dev.forge.idempotent;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The guarded call that is running on this thread, or that handed it its task through one of Spring's executors. */
public abstract class IdempotentContext {

    private static final ThreadLocal<@Nullable IdempotentContext> CURRENT = new ThreadLocal<>();

    private static final ThreadLocal<@Nullable Tracked<?>> TRACKED = new ThreadLocal<>();

    /** For the library's own use: the message that this thread works for. */
    protected static final ThreadLocal<@Nullable IdempotentContext> MESSAGE = new ThreadLocal<>();

    /** For the library's own use: {@link #current}, or else the call whose Reactor operator is running. */
    protected static final AtomicReference<Supplier<@Nullable IdempotentContext>> FOLLOWED =
            new AtomicReference<>(IdempotentContext::current);

    /** For the library's own use. */
    protected IdempotentContext() {}

    /**
     * A key for a downstream call: the same when this operation is retried, and different for every other operation
     * and step. It can be called in a guarded method's body, and in the Reactor operators that the method assembles.
     *
     * @throws IllegalStateException outside a guarded method, and under {@link Mode#EXCLUSIVE} or a derived key, which
     *     do not name one operation
     */
    public static String childKey(String step) {
        IdempotentContext context = FOLLOWED.get().get();
        if (context == null) {
            throw new IllegalStateException(
                    "childKey(\"" + step + "\") needs a guarded call on this thread. Call it in"
                            + " the body of an enabled @Idempotent method, or take IdempotentContext.current() there and call its keyFor.");
        }
        return context.keyFor(step);
    }

    /** The innermost guarded call on this thread, to hand to work that goes on elsewhere; null if there is none. */
    public static @Nullable IdempotentContext current() {
        return CURRENT.get();
    }

    /** As {@link #childKey}, from any thread. */
    public abstract String keyFor(String step);

    /**
     * Says that the guarded calls which this operation has made are undone, as when it has released what it had reserved.
     * Its retry then makes them all again, and is not given their results. Call it after the last of them, just before you
     * throw. Outside a guarded method or a listener it does nothing.
     */
    public static void stepsUndone() {
        IdempotentContext call = FOLLOWED.get().get();
        IdempotentContext context = call != null ? call : MESSAGE.get();
        if (context != null) {
            context.undoSteps();
        }
    }

    /** As {@link #stepsUndone}, from any thread. */
    public abstract void undoSteps();

    /**
     * Runs code that calls a guarded method or the template, and tells whether it got a replay.
     *
     * <pre>{@code Tracked<Receipt> paid = IdempotentContext.track(() -> payments.charge(order));}</pre>
     */
    public static <T extends @Nullable Object> Tracked<T> track(Supplier<T> call) {
        Tracked<T> tracked = new Tracked<>();
        Tracked<?> outer = TRACKED.get();
        TRACKED.set(tracked);
        try {
            tracked.value = call.get();
            return tracked;
        } finally {
            TRACKED.set(outer);
        }
    }

    /** A value, and how it came about. */
    public static final class Tracked<T extends @Nullable Object> {

        private final @Nullable IdempotentContext within = current();
        private @Nullable T value;
        private volatile boolean replayed;

        private Tracked() {}

        /** What the code returned. */
        @SuppressWarnings("NullAway") // It is null only if the code returned that.
        public T value() {
            return value;
        }

        /**
         * Whether a guarded call that the code made was given an earlier call's result. The calls inside that one do not
         * count. For a future or a {@code Mono}, ask when it has ended.
         */
        public boolean replayed() {
            return replayed;
        }
    }

    /** What to run if a call that begins on this thread now is given a replay. */
    @SuppressWarnings("ReferenceEquality")
    protected static @Nullable Runnable tracker() {
        Tracked<?> tracked = TRACKED.get();
        return tracked == null || tracked.within != current() ? null : () -> tracked.replayed = true;
    }

    /** Makes a call the current one, and returns the one that was. */
    protected static @Nullable IdempotentContext swap(@Nullable IdempotentContext context) {
        IdempotentContext previous = CURRENT.get();
        CURRENT.set(context);
        return previous;
    }
}
