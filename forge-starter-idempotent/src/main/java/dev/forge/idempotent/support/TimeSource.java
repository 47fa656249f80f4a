package dev.forge.idempotent.support;

import java.time.Clock;

/** The time that records and tokens expire by. A test declares one as a bean to move it. */
public interface TimeSource {

    TimeSource SYSTEM = Clock::systemUTC;

    Clock clock();

    /** For intervals, which a change of the clock must not disturb. */
    default long nanoTime() {
        return System.nanoTime();
    }
}
