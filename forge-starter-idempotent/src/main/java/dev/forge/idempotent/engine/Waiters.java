package dev.forge.idempotent.engine;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The duplicates in this JVM that wait for one claim to let go of its key. Most claims have none. */
final class Waiters {

    private @Nullable Set<Runnable> waiting;
    private boolean woken;

    /** Runs the waiter at once if it comes too late. */
    void add(Runnable waiter) {
        synchronized (this) {
            if (!woken) {
                waiting = waiting == null ? new LinkedHashSet<>() : waiting;
                waiting.add(waiter);
                return;
            }
        }
        waiter.run();
    }

    synchronized void remove(Runnable waiter) {
        if (waiting != null) {
            waiting.remove(waiter);
        }
    }

    void wake() {
        List<Runnable> all;
        synchronized (this) {
            all = waiting == null ? List.of() : List.copyOf(waiting);
            waiting = null;
            woken = true;
        }
        all.forEach(Runnable::run);
    }
}
