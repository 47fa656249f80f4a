package dev.forge.idempotent.store.redis;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;

/**
 * Our own deadline for requests. It counts its beats, not the time, so a pause of this JVM uses up one beat and does not
 * look like an outage. A request costs one place in a queue, where a timer would cost a lock.
 */
final class Watchdog {

    private static final int BEATS = 10;

    private final Queue<Request> open = new ConcurrentLinkedQueue<>();
    private final Duration timeout;
    private volatile long beats;

    Watchdog(Duration timeout) {
        this.timeout = timeout;
    }

    Duration interval() {
        return timeout.dividedBy(BEATS);
    }

    void watch(Request request) {
        request.deadline = beats + BEATS;
        open.add(request);
    }

    /** Ends what is still open, once there are no more beats. */
    void expireAll() {
        open.forEach(request -> request.completeExceptionally(new TimeoutException("the application has stopped")));
    }

    /** Called by one thread, with {@link #interval} between the end of a beat and the next. */
    void beat() {
        long now = beats + 1;
        beats = now;
        for (Request oldest; (oldest = open.peek()) != null && (oldest.isDone() || oldest.deadline <= now); ) {
            open.remove();
            if (!oldest.isDone()) {
                oldest.completeExceptionally(new TimeoutException("no answer within " + timeout.toMillis() + " ms"));
            }
        }
    }
}
