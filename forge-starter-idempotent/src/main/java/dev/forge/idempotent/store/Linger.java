package dev.forge.idempotent.store;

import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Stays awake for a reply that is about to come, because to sleep and be woken can take longer than a round trip to a
 * Redis on the same host. Each miss halves the share of callers that try, so a distant Redis or a busy machine soon costs nothing.
 */
final class Linger {

    /** Less than a round trip to another host, where staying awake would cost more CPU than it saves. */
    private static final long NANOS = 80_000;

    private static final int MAX_MISSES = 10;

    /** Updated without a lock: a lost update only delays the adjustment. */
    private static volatile int misses;

    private Linger() {}

    @SuppressWarnings("ThreadPriorityCheck") // The reply may need this very core, and nothing depends on the yield.
    static void on(Future<?> reply) {
        int before = misses;
        if (reply.isDone() || ThreadLocalRandom.current().nextInt(1 << before) != 0) {
            return;
        }
        long deadline = System.nanoTime() + NANOS;
        boolean inTime;
        do {
            Thread.yield();
            inTime = System.nanoTime() - deadline < 0;
        } while (inTime && !reply.isDone());
        misses = inTime ? before / 2 : Math.min(before + 1, MAX_MISSES);
    }
}
