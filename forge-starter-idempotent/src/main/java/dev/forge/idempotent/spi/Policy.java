package dev.forge.idempotent.spi;

import java.time.Duration;

/**
 * How long an operation's key is held.
 *
 * @param failClosed whether an outage refuses the call
 */
public record Policy(Duration expire, Duration lease, Duration waitFor, boolean failClosed) {

    /** A lease is renewed after a third of its time, and the engine looks into that every 50 ms. */
    private static final Duration MIN_LEASE = Duration.ofMillis(200);

    /** Keeps sums of nanoseconds far from overflow. */
    public static final Duration MAX = Duration.ofDays(36_500);

    public Policy {
        check("expire", expire, Duration.ofMillis(1));
        check("lease", lease, MIN_LEASE);
        check("waitFor", waitFor, Duration.ZERO);
    }

    public Policy withWaitFor(Duration waitFor) {
        return new Policy(expire, lease, waitFor, failClosed);
    }

    /** The same for a call that must neither wait nor be refused, as in a dry run. */
    public Policy lenient() {
        return new Policy(expire, lease, Duration.ZERO, false);
    }

    public Policy withExpire(Duration expire) {
        return new Policy(expire, lease, waitFor, failClosed);
    }

    private static void check(String name, Duration value, Duration least) {
        if (value.compareTo(least) < 0 || value.compareTo(MAX) > 0) {
            throw new IllegalArgumentException(
                    name + " is " + value + ". Set it between " + least.toMillis() + "ms and " + MAX.toDays() + "d.");
        }
    }
}
