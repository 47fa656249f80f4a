package dev.forge.idempotent.store.redis.link;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;

/**
 * Our own deadline for requests. It counts its beats, not the time, so a pause of this JVM uses up one beat and does not
 * look like an outage. A request costs one place in a list, where a timer would cost a task to schedule and cancel.
 *
 * <p>A request's time starts anew while those before it are being answered, because a long queue of our own making is no
 * outage either.
 */
public final class Watchdog {

    private static final int BEATS = 10;
    private static final int MAX_BEATS_IN_QUEUE = 9 * BEATS;

    private final Duration timeout;

    /** An array, because by the next beat the requests have left the CPU's cache, and a linked queue fetches one at a time. */
    private List<RedisRequest> open = new ArrayList<>();

    private volatile long beats;

    public Watchdog(Duration timeout) {
        this.timeout = timeout;
    }

    public Duration interval() {
        return timeout.dividedBy(BEATS);
    }

    public void watch(RedisRequest request) {
        request.sentAt = beats;
        request.countsFrom = request.sentAt;
        synchronized (this) {
            open.add(request);
        }
    }

    /** Ends what is still open, once there are no more beats. */
    public void expireAll() {
        snapshot().forEach(request -> request.completeExceptionally(new TimeoutException(Link.STOPPED)));
    }

    /** Called by one thread, with {@link #interval} between the end of a beat and the next. */
    public void beat() {
        long last = beats;
        beats = last + 1;
        boolean queueMoves = false;
        List<RedisRequest> left = new ArrayList<>();
        List<RedisRequest> seen = snapshot();
        for (RedisRequest request : seen) {
            if (request.isDone()) {
                queueMoves |= !request.isCompletedExceptionally();
            } else if (queueMoves && last - request.sentAt <= MAX_BEATS_IN_QUEUE) {
                request.countsFrom = last;
                left.add(request);
            } else if (beats - request.countsFrom < BEATS) {
                left.add(request);
            } else {
                request.completeExceptionally(new TimeoutException("no answer within " + timeout.toMillis() + " ms"));
            }
        }
        synchronized (this) {
            left.addAll(open.subList(seen.size(), open.size()));
            open = left;
        }
    }

    private synchronized List<RedisRequest> snapshot() {
        return new ArrayList<>(open);
    }
}
