package dev.forge.idempotent.engine;

import java.time.Duration;

/**
 * How long an operation's key is held.
 *
 * @param failClosed whether an outage refuses the call
 */
public record Terms(Duration expire, Duration lease, Duration waitFor, boolean failClosed) {

    /** A lease is renewed after a third of its time, and that is looked into once a tick. */
    private static final Duration MIN_LEASE = Engine.TICK.multipliedBy(4);

    /** Keeps sums of nanoseconds far from overflow. */
    private static final Duration MAX = Duration.ofDays(36_500);

    public Terms {
        check("expire", expire, Duration.ofMillis(1));
        check("lease", lease, MIN_LEASE);
        check("waitFor", waitFor, Duration.ZERO);
    }

    public Terms withWaitFor(Duration waitFor) {
        return new Terms(expire, lease, waitFor, failClosed);
    }

    public Terms withExpire(Duration expire) {
        return new Terms(expire, lease, waitFor, failClosed);
    }

    private static void check(String name, Duration value, Duration least) {
        if (value.compareTo(least) < 0 || value.compareTo(MAX) > 0) {
            throw new IllegalArgumentException(
                    name + " is " + value + ". Set it between " + least.toMillis() + "ms and " + MAX.toDays() + "d.");
        }
    }
}
