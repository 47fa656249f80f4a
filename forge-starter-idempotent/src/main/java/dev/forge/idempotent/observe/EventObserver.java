package dev.forge.idempotent.observe;

import dev.forge.idempotent.IdempotentEvent;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;

/** Publishes application events. Duplicates have a lane of their own, so that a flood of them hides no outage. */
final class EventObserver implements Observer, AutoCloseable {

    static final int CAPACITY = 10_000;

    /** Waking a thread costs about as much as a whole call, so it lets the next events gather before it waits. */
    private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private static final Log log = LogFactory.getLog(EventObserver.class);

    final LongAdder dropped = new LongAdder();

    private final ApplicationEventPublisher publisher;
    private final Lane duplicates = new Lane("duplicates");
    private final Lane alarms = new Lane("alarms");

    EventObserver(ApplicationEventPublisher publisher) {
        this.publisher = publisher;
    }

    @Override
    public void called(String operation, @Nullable Digest key, String outcome) {
        if (key != null && Observer.isDuplicate(outcome)) {
            duplicates.send(new IdempotentEvent.Duplicate(publisher, operation, key.toString(), outcome));
        }
    }

    @Override
    public void leaseLost(String operation, Digest key) {
        alarms.send(new IdempotentEvent.LeaseLost(publisher, operation, key.toString()));
    }

    @Override
    public void outageStarted(String reason) {
        alarms.send(new IdempotentEvent.OutageStarted(publisher, reason));
    }

    @Override
    public void outageEnded(Duration duration, long affected, long droppedRecords) {
        alarms.send(new IdempotentEvent.OutageEnded(publisher, duration, affected, droppedRecords));
    }

    @Override
    public void close() {
        duplicates.thread.shutdownNow();
        alarms.thread.shutdownNow();
    }

    private final class Lane {

        private final ThreadPoolExecutor thread;
        private final AtomicBoolean warned = new AtomicBoolean();

        Lane(String name) {
            thread = new ThreadPoolExecutor(
                    1,
                    1,
                    0,
                    TimeUnit.SECONDS,
                    new ArrayBlockingQueue<>(CAPACITY),
                    Futures.daemons(name),
                    (event, full) -> drop(name, full));
        }

        void send(IdempotentEvent event) {
            thread.execute(() -> publish(event));
        }

        private void publish(IdempotentEvent event) {
            try {
                publisher.publishEvent(event);
            } catch (RuntimeException e) {
                log.warn(
                        "A listener failed on IdempotentEvent."
                                + event.getClass().getSimpleName(),
                        e);
            }
            if (thread.getQueue().isEmpty()) {
                LockSupport.parkNanos(LINGER_NANOS);
            }
        }

        private void drop(String name, ThreadPoolExecutor full) {
            dropped.increment();
            if (!full.isShutdown() && !warned.getAndSet(true)) {
                log.warn("Events of " + name + " are being dropped, because " + CAPACITY
                        + " wait for a listener of IdempotentEvent. Make it faster.");
            }
        }
    }
}
