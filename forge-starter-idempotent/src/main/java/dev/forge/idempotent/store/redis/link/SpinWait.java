package dev.forge.idempotent.store.redis.link;

import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Yields for a reply instead of sleeping, because to sleep and be woken costs more than all else in a call. That pays
 * where Redis is on the same host, and where so many callers share the cores that the reply has come by this one's next
 * turn. Elsewhere its {@link SpinBudget} soon runs out.
 *
 * <p>While callers yield to each other, a flush can wait for the first of them to have its turn again, and then takes
 * the commands of all. The state is the JVM's, as the cores are.
 */
public final class SpinWait {

    /** Less than a round trip to another host, where staying awake would cost more CPU than it saves. */
    private static final long NANOS = 80_000;

    /** In this many yields, the time that goes to other callers is not held against the wait. */
    private static final int TURNS = 5;

    /** The time that another caller's turn accounts for. What goes beyond it went to other work. */
    private static final long NANOS_PER_CALLER = 40_000 / Runtime.getRuntime().availableProcessors();

    /** A new instance for each postponement, so that a compare-and-set can tell two of the same flush apart. */
    private record Postponed(Runnable flush) {}

    private static final SpinBudget budget = new SpinBudget(System.nanoTime());
    private static final AtomicInteger waits = new AtomicInteger();
    private static final AtomicInteger awake = new AtomicInteger();
    private static final AtomicReference<@Nullable Postponed> postponed = new AtomicReference<>();
    private static volatile long yieldedAt;

    private SpinWait() {}

    /** Whether a caller has just yielded, and so can be expected back. */
    static boolean isOn() {
        return awake.get() > 0 && System.nanoTime() - yieldedAt < NANOS;
    }

    /** Leaves a flush to the callers that are yielding. It runs at once if there are none. */
    static void postpone(Runnable flush) {
        Postponed replaced = postponed.getAndSet(new Postponed(flush));
        if (replaced != null && !replaced.flush().equals(flush)) {
            replaced.flush().run();
        }
        if (awake.get() == 0) {
            flush();
        }
    }

    private static void flush() {
        run(postponed.get());
    }

    private static void run(@Nullable Postponed due) {
        if (due != null && postponed.compareAndSet(due, null)) {
            due.flush().run();
        }
    }

    public static void on(Future<?> reply) {
        if (reply.isDone()) {
            return;
        }
        long started = System.nanoTime();
        if (!budget.allows(started)) {
            return;
        }
        awake.incrementAndGet();
        try {
            yieldFor(reply, started);
        } finally {
            if (awake.decrementAndGet() == 0) {
                flush();
            }
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // The reply may need this very core, and nothing depends on the yield.
    private static void yieldFor(Future<?> reply, long started) {
        int place = waits.incrementAndGet();
        long now = started;
        long lost;
        int turns = 0;
        do {
            Postponed due = postponed.get();
            yieldedAt = now;
            Thread.yield();
            run(due);
            now = System.nanoTime();
            lost = now - started - (waits.get() - place) * NANOS_PER_CALLER;
        } while (!reply.isDone() && (++turns < TURNS ? lost : now - started) < NANOS);
        if (reply.isDone() && lost < NANOS) {
            budget.hit();
        } else {
            budget.miss(now, lost);
        }
    }
}
