package dev.forge.idempotent.messaging;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells whether a message may still be held on its consumer's thread: until the time is up, or the container stops. */
final class HoldTimer implements BooleanSupplier {

    /** Even with no {@code waitFor}, a message that is given back must not come again at once, or its consumer would spin. */
    private static final Duration SHORTEST = Duration.ofMillis(250);

    private final Delivery delivery;
    private final Supplier<Duration> patience;
    private @Nullable Long deadline;
    private long askedAt;

    /** The clock starts at the first question, so a message that never waits never reads it. */
    HoldTimer(Delivery delivery, Supplier<Duration> patience) {
        this.delivery = delivery;
        this.patience = patience;
    }

    @Override
    public boolean getAsBoolean() {
        long now = System.nanoTime();
        if (deadline == null) {
            deadline = now + Math.max(patience.get().toNanos(), SHORTEST.toNanos());
        } else {
            delivery.heldFor(now - askedAt);
        }
        askedAt = now;
        return now - deadline < 0 && !delivery.isStopping();
    }
}
