package dev.forge.idempotent.test;

import dev.forge.idempotent.engine.Engine;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.springframework.util.Assert;

/** Controls the guard in a test with {@link AutoConfigureIdempotent}. Each method returns once it has taken effect. */
public final class IdempotentTester {

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final MovableTime time;
    private final FallibleStore store;
    private final Engine engine;
    private final Runnable resetSwitch;

    IdempotentTester(MovableTime time, FallibleStore store, Engine engine, Runnable resetSwitch) {
        this.time = time;
        this.store = store;
        this.engine = engine;
        this.resetSwitch = resetSwitch;
    }

    /** Ages records and tokens by this much. The application's own clock and {@code waitFor} are not affected. */
    public void advance(Duration duration) {
        Assert.isTrue(!duration.isNegative(), () -> "Time cannot go back, but the duration is " + duration);
        time.advance(duration);
    }

    /** Makes the store fail as Redis does when it is down. Its records are there again after the outage. */
    public void startOutage() {
        store.setDown(true);
        await("start", () -> engine.outage().isPresent());
    }

    /** Brings the store back, with the records of the calls that ran in the outage. */
    public void endOutage() {
        store.setDown(false);
        await("end", () -> engine.outage().isEmpty() && engine.unconfirmed() == 0);
    }

    /** Forgets every key, also those of running calls, ends an outage, and puts the switch back as configured. */
    public void reset() {
        engine.clear();
        endOutage();
        store.clear();
        resetSwitch.run();
    }

    private static void await(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            Assert.state(System.nanoTime() - deadline < 0, () -> "The outage did not " + what + " within " + PATIENCE);
            LockSupport.parkNanos(1_000_000);
        }
    }
}
