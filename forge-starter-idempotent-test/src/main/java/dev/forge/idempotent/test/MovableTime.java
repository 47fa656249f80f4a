package dev.forge.idempotent.test;

import dev.forge.idempotent.support.TimeSource;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;

/** The system's time plus all that tests have added. It never goes back. */
final class MovableTime implements TimeSource {

    private volatile Duration ahead = Duration.ZERO;

    synchronized void advance(Duration duration) {
        ahead = ahead.plus(duration);
    }

    @Override
    public Clock clock() {
        InstantSource moved = () -> Instant.now().plus(ahead);
        return moved.withZone(ZoneOffset.UTC);
    }

    /** May overflow, as the system's may: only differences count. */
    @Override
    public long nanoTime() {
        return System.nanoTime() + ahead.toMillis() * 1_000_000;
    }
}
