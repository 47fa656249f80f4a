package dev.forge.idempotent.store.redis.link;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SpinBudgetTest {

    private static final long MICRO = 1_000;
    private static final long MILLI = 1_000_000;

    /** The clock overflows on the way, as {@code System.nanoTime} may. */
    private long now = Long.MAX_VALUE - 50 * MILLI;

    private final SpinBudget credit = new SpinBudget(now);

    @Test
    void distantRedisWastesAboutAHundredthOfTheTime() {
        long wasted = 0;
        for (int wait = 0; wait < 100_000; wait++) {
            boolean tries = credit.allows(now);
            now += 100 * MICRO;
            if (tries) {
                credit.miss(now, 80 * MICRO);
                wasted += 80 * MICRO;
            }
        }
        assertThat(wasted).isBetween(50 * MILLI, 110 * MILLI);
    }

    @Test
    void oneStallAmongManyCallersIsNoReasonToStop() {
        hits(100_000);
        now += 10 * MILLI;
        for (int caller = 0; caller < 200; caller++) {
            credit.miss(now, 10 * MILLI);
        }
        assertThat(credit.allows(now)).isTrue();
    }

    @Test
    void otherWorkThatTakesTheCoresSoonEndsItWhateverWasSavedBefore() {
        hits(1_000_000);
        int slices = 0;
        for (; credit.allows(now) && slices < 100; slices++) {
            now += 3 * MILLI;
            credit.miss(now, 3 * MILLI);
            hits(64);
        }
        assertThat(slices).isBetween(2, 10);
        assertThat(credit.allows(now + 99 * MILLI)).isFalse();
        assertThat(credit.allows(now + 100 * MILLI)).isTrue();
    }

    private void hits(int count) {
        for (int i = 0; i < count; i++) {
            credit.hit();
        }
    }
}
