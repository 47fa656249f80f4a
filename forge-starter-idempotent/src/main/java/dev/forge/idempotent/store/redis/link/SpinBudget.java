package dev.forge.idempotent.store.redis.link;

/**
 * The time that {@link SpinWait} has saved, less the time it has wasted. When that runs out, callers sleep for a while and then try
 * again, so a distant Redis or a machine that is busy with other work wastes about a hundredth of one core.
 *
 * <p>Times are of {@link System#nanoTime}. There is no lock, because a lost update only delays the adjustment.
 */
final class SpinBudget {

    /** About what a sleep and a wake cost. */
    private static final long SAVING = 10_000;

    private static final long TRIAL = 1_000_000;
    private static final long PAUSE = 100_000_000;

    /** Outlasts a garbage collection, and little more. */
    private static final long MAX = 20_000_000;

    private volatile long nanos = TRIAL;
    private volatile long missedAt;
    private volatile long pausedUntil;

    SpinBudget(long now) {
        missedAt = now;
        pausedUntil = now;
    }

    boolean allows(long now) {
        return now - pausedUntil >= 0;
    }

    void hit() {
        long before = nanos;
        if (before < MAX) {
            nanos = before + SAVING;
        }
    }

    /** A wait has lost this much time. One stall that many callers sit through is charged once. */
    void miss(long now, long lost) {
        long left = nanos - Math.max(SAVING, Math.min(lost, now - missedAt));
        missedAt = now;
        nanos = left < 0 ? TRIAL : left;
        if (left < 0) {
            pausedUntil = now + PAUSE;
        }
    }
}
