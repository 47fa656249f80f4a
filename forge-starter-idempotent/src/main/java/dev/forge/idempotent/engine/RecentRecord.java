package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One of the {@link RecentRecords}. It outlives young collections, which copy each object that it holds, so it holds
 * few: the record without its result is kept encoded.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to the future that is returned.
final class RecentRecord {

    /** The store's clock may end a record this much earlier than ours. */
    private static final long EXPIRY_SLACK_NANOS = 100_000_000;

    final long number;
    final long acceptedAt;
    final long expiresAt;

    /** Whether it is one of the {@link ForgetMarks}, and no call's record. */
    final boolean isMark;

    volatile long previous;

    /** The {@link Recovery#generation} before it was last sent. In any other, the store may lack it. */
    volatile long generation;

    private final long high;
    private final long low;
    private final byte[] head;
    private volatile Result result;
    private volatile boolean forgotten;
    private boolean lost;
    private CompletableFuture<Boolean> writing = CommandQueue.NOTHING_TO_SEND;

    RecentRecord(
            long number,
            Digest key,
            StoredRecord record,
            long acceptedAt,
            long expiresAt,
            long generation,
            boolean isMark) {
        this.isMark = isMark;
        this.number = number;
        this.high = key.high();
        this.low = key.low();
        this.head = record.encodeHeader();
        this.result = record.result();
        this.acceptedAt = acceptedAt;
        this.expiresAt = expiresAt;
        this.generation = generation;
    }

    Digest key() {
        return new Digest(high, low);
    }

    boolean hasKey(Digest key) {
        return high == key.high() && low == key.low();
    }

    /** Null if it was forgotten or has expired. */
    @Nullable
    StoredRecord record(long now) {
        if (!isLive(now)) {
            return null;
        }
        StoredRecord bare = StoredRecord.decode(head);
        return new StoredRecord(bare.state(), bare.owner(), bare.fingerprint(), bare.parent(), result);
    }

    long owner() {
        return StoredRecord.decode(head).owner();
    }

    boolean isLive(long now) {
        return !forgotten && expiresAt - now > 0;
    }

    boolean isAboutToExpire(long now) {
        return expiresAt - now < EXPIRY_SLACK_NANOS;
    }

    /** True the first time alone, so that a loss is counted once. */
    synchronized boolean noteLost() {
        boolean first = !lost;
        lost = true;
        return first;
    }

    int weight() {
        return Backlog.weight(result);
    }

    /** Keeps the key without a large result, and tells how many bytes that frees. */
    synchronized int giveUpResult() {
        int freed = weight();
        if (freed > 0) {
            result = Result.NONE;
        }
        return freed;
    }

    /** Runs the command, unless one is on its way. The future never fails, and tells whether it ran and was accepted. */
    CompletableFuture<Boolean> write(Supplier<CompletableFuture<Boolean>> command) {
        CompletableFuture<Boolean> mine = new CompletableFuture<>();
        synchronized (this) {
            if (!writing.isDone()) {
                return CompletableFuture.completedFuture(false);
            }
            writing = mine;
        }
        CommandQueue.NOTHING_TO_SEND
                .thenCompose(begun -> command.get())
                .whenComplete((accepted, thrown) -> mine.complete(thrown == null && accepted));
        return mine;
    }

    /** Ends when no write is on its way, which could otherwise land after the store has deleted the key. */
    synchronized CompletableFuture<?> forget() {
        forgotten = true;
        return writing;
    }
}
