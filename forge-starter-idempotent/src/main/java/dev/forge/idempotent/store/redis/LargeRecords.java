package dev.forge.idempotent.store.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.store.redis.link.Script;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Moves records with large results over a link of their own, a few at a time, so that no claim waits behind them. Trouble
 * on that link is no outage: the record goes on without its result, and its duplicates get {@code result_unavailable}.
 */
final class LargeRecords {

    static final int BYTES = 32 * 1024;

    /** For the scripts that answer a larger record with a preview: a zero byte, the record's start and its size. */
    static final byte[] PREVIEW_FROM = Integer.toString(BYTES).getBytes(US_ASCII);

    private static final int PREVIEW_SIZE_AT = 129;
    private static final int MAX_SIZE_DIGITS = 9;

    /** In each direction. It keeps a link of a gigabit busy at a round trip of 16 ms. */
    private static final long IN_FLIGHT = 2 * 1024 * 1024;

    /** The caller of each result that waits holds copies of it too, so a long queue would fill the heap. */
    private static final long MAX_PENDING = Runtime.getRuntime().maxMemory() / 16;

    /** A result that is already stored is worth a longer wait than one that holds up its first caller. */
    private static final int TIMEOUTS_FOR_A_READ = 5;

    private static final long AROUND_NANOS = TimeUnit.MINUTES.toNanos(10);
    private static final long WARNING_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final ByteBudget writes = new ByteBudget(IN_FLIGHT);
    private final ByteBudget reads = new ByteBudget(IN_FLIGHT);
    private final AtomicLong pending = new AtomicLong();
    private final Duration timeout;
    private final AtomicLong warnedAt = new AtomicLong(System.nanoTime() - WARNING_NANOS);
    private volatile long seenAt;
    private volatile boolean seen;

    LargeRecords(Duration timeout) {
        this.timeout = timeout;
    }

    /** Whether one was written or read of late, so that a claim should not fetch whatever its key holds. */
    boolean areAround() {
        if (seen && System.nanoTime() - seenAt > AROUND_NANOS) {
            seen = false;
        }
        return seen;
    }

    void noteSeen() {
        seenAt = System.nanoTime();
        seen = true;
    }

    /** Runs {@code withResult}, or {@code without} if too many bytes are waiting already. */
    <T> CompletableFuture<T> admit(
            int bytes, Supplier<CompletableFuture<T>> withResult, Supplier<CompletableFuture<T>> without) {
        long before = pending.getAndAdd(bytes);
        if (before > 0 && before + bytes > MAX_PENDING) {
            pending.addAndGet(-bytes);
            warn(null);
            return without.get();
        }
        return Futures.NOW
                .thenCompose(now -> withResult.get())
                .whenComplete((stored, failure) -> pending.addAndGet(-bytes));
    }

    /** Runs {@code withResult} once its link has room, and {@code without} if no room comes in time or that fails. */
    <T> CompletableFuture<T> write(
            int bytes, Supplier<CompletableFuture<T>> withResult, Supplier<CompletableFuture<T>> without) {
        noteSeen();
        return writes.spend(bytes, timeout, withResult)
                .exceptionallyCompose(failure -> without.get().thenApply(stored -> {
                    warn(failure);
                    return stored;
                }));
    }

    static boolean isPreview(byte[] found) {
        return found.length > PREVIEW_SIZE_AT && found.length <= PREVIEW_SIZE_AT + MAX_SIZE_DIGITS && found[0] == 0;
    }

    /** Fetches the record that a preview stands for. If the key has lost it meanwhile, the preview still holds. */
    CompletableFuture<StoredRecord> read(Breaker breaker, byte[] key, byte[] preview) {
        noteSeen();
        byte[] start = Arrays.copyOfRange(preview, 1, PREVIEW_SIZE_AT);
        StoredRecord bare = StoredRecord.decode(start).withoutResult();
        int size = Integer.parseInt(new String(preview, PREVIEW_SIZE_AT, preview.length - PREVIEW_SIZE_AT, US_ASCII));
        return reads.spend(
                        size,
                        timeout.multipliedBy(TIMEOUTS_FOR_A_READ),
                        () -> breaker.bulk().ask(new RedisRequest(Script.READ, key)))
                .handle((found, failure) -> {
                    if (failure != null) {
                        warn(failure);
                    }
                    return found != null && StoredRecord.haveOneOwner(found, start) ? StoredRecord.decode(found) : bare;
                });
    }

    private void warn(@Nullable Throwable failure) {
        long now = System.nanoTime();
        long last = warnedAt.get();
        if (now - last >= WARNING_NANOS && warnedAt.compareAndSet(last, now)) {
            String reason = failure == null ? null : Futures.cause(failure).getMessage();
            LogFactory.getLog(RedisRecordStore.class)
                    .warn("Large results do not get to or from Redis in time ("
                            + (reason == null ? "the link is full" : reason)
                            + "), so some duplicates get result_unavailable. They do not run again. Lower"
                            + " idempotent.max-result-size, or raise idempotent.redis.timeout.");
        }
    }
}
