package dev.forge.idempotent.rpc;

import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.support.OperatorLocal;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One run of a retried method. It numbers the calls that it makes, so that each attempt gives them the same keys. */
public final class Attempt {

    private static final ThreadLocal<@Nullable Attempt> OF_THREAD = new ThreadLocal<>();

    static final OperatorLocal<Attempt> IN_OPERATORS = new OperatorLocal<>(Attempt.class.getName(), OF_THREAD::get);

    private static volatile boolean followed;

    private final String retriedCall;
    private final Map<String, Integer> calls = new ConcurrentHashMap<>();

    /** {@code retriedCall} is the same for all attempts of one call. */
    Attempt(String retriedCall) {
        this.retriedCall = retriedCall;
    }

    /** A client that sends keys calls this when it is made. Until then no attempt is followed to another thread. */
    public static void follow() {
        followed = true;
        IN_OPERATORS.switchOn();
    }

    /** The attempt that this thread works for. */
    public static @Nullable Attempt current() {
        return IN_OPERATORS.current();
    }

    /** The task, to run on another thread as part of this thread's attempt. */
    static Runnable carry(Runnable task) {
        Attempt attempt = followed ? current() : null;
        return attempt == null
                ? task
                : () -> Invocation.unchecked(() -> attempt.run(() -> {
                    task.run();
                    return null;
                }));
    }

    /** Runs code as part of this attempt. */
    public @Nullable Object run(Invocation code) throws Throwable {
        Attempt outer = OF_THREAD.get();
        OF_THREAD.set(this);
        try {
            return code.run();
        } finally {
            OF_THREAD.set(outer);
        }
    }

    /** Each kind of call is counted by itself, so a login that only the first attempt needs shifts no payment's key. */
    String next(String what) {
        return retriedCall + "\n" + what + "\n" + calls.merge(what, 1, Integer::sum);
    }
}
