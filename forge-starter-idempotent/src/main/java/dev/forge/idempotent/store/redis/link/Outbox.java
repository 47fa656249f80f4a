package dev.forge.idempotent.store.redis.link;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Hands requests to the I/O thread in batches. To wake that thread, and Redis after it, costs as much as several commands
 * do, so a batch is left to fill while its callers spin. At any other time a request goes at once.
 */
public final class Outbox {

    /** With more, callers move as one convoy, and Redis and this JVM take turns to be idle. */
    private static final int BATCH = 16;

    /** The thread must get to read replies, however fast requests come. */
    private static final int MAX_RUN = 256;

    private final Queue<RedisRequest> queue = new ConcurrentLinkedQueue<>();
    private final AtomicInteger added = new AtomicInteger();
    private final AtomicBoolean flushing = new AtomicBoolean();
    private final Runnable flush = this::flush;
    private final Executor io;
    private final Consumer<RedisRequest> write;

    public Outbox(Executor io, Consumer<RedisRequest> write) {
        this.io = io;
        this.write = write;
    }

    public void add(RedisRequest request) {
        queue.add(request);
        int place = added.incrementAndGet();
        if (place >= BATCH || !SpinWait.isOn()) {
            flush();
        } else if (place == 1) {
            SpinWait.postpone(flush);
        }
    }

    private void flush() {
        if (!flushing.get() && added.get() > 0 && flushing.compareAndSet(false, true)) {
            io.execute(this::drain);
        }
    }

    /**
     * Writes what is there. The I/O thread must also do so by a timer of its own, because a caller that yields may not be
     * back for long, and one whose stack overflows may leave a flush half done.
     */
    public void drain() {
        // In this order, a request that this run misses finds both reset, and so sees to the next.
        flushing.set(false);
        added.set(0);
        for (int written = 0; written < MAX_RUN; written++) {
            RedisRequest next = queue.poll();
            if (next == null) {
                return;
            }
            write.accept(next);
        }
        io.execute(this::drain);
    }
}
