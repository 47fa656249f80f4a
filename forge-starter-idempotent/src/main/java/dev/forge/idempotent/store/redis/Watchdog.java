package dev.forge.idempotent.store.redis;

import java.time.Duration;
import java.util.Iterator;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;

/**
 * Our own deadline for requests. It counts its beats, not the time, so a pause of this JVM uses up one beat and does not
 * look like an outage. A request costs one place in a queue, where a timer would cost a lock.
 *
 * <p>A request's time starts anew while those before it are being answered, because a long queue of our own making is no
 * outage either.
 */
final class Watchdog {

    private static final int BEATS = 10;
    private static final int MAX_BEATS_IN_QUEUE = 9 * BEATS;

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
        request.sentAt = beats;
        request.countsFrom = request.sentAt;
        open.add(request);
    }

    /** Ends what is still open, once there are no more beats. */
    void expireAll() {
        open.forEach(request -> request.completeExceptionally(new TimeoutException("the application has stopped")));
    }

    /** Called by one thread, with {@link #interval} between the end of a beat and the next. */
    void beat() {
        long last = beats;
        beats = last + 1;
        boolean queueMoves = false;
        for (Iterator<Request> requests = open.iterator(); requests.hasNext(); ) {
            Request request = requests.next();
            if (request.isDone()) {
                queueMoves |= !request.isCompletedExceptionally();
                requests.remove();
            } else if (queueMoves && last - request.sentAt <= MAX_BEATS_IN_QUEUE) {
                request.countsFrom = last;
            } else if (beats - request.countsFrom >= BEATS) {
                requests.remove();
                request.completeExceptionally(new TimeoutException("no answer within " + timeout.toMillis() + " ms"));
            }
        }
    }
}
