package dev.forge.idempotent.store.redis.link;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** The way to Redis through one driver. No method blocks. */
public interface Link extends AutoCloseable {

    String STOPPED = "the application has stopped";

    Duration WATCH_INTERVAL = Duration.ofMillis(100);

    /** Each server is asked for its {@link Replication} at every so many calls of {@link #watch}. */
    int WATCHES_PER_POLL = 4;

    /** Finds the primaries and connects to them. */
    CompletableFuture<Void> connect();

    /** Looks for a primary that accepts this probe, which the one at hand does not. */
    default CompletableFuture<Void> relocate(RedisRequest probe) {
        return connect();
    }

    /** Is called by one thread at each {@link #WATCH_INTERVAL}, to keep an eye on which servers are the primaries. */
    void watch();

    /** Ends the request with its reply, a {@link ErrorReply} or the driver's failure, or never. */
    void send(RedisRequest request);

    /** A second way to the same servers, whose traffic does not hold up this one's. It is asked for once at most. */
    Link bulk();

    /** Whether it can send {@code SET} besides scripts. */
    boolean sendsSet();

    /** Names the server that has the key. */
    String shardOf(byte[] key);

    /** Hands the reader the name and the {@code INFO} of each primary that answers. */
    void readInfo(BiConsumer<String, String> reader);

    /** See {@link Traces.Finder}. The application's keys begin with the prefix. */
    default CompletableFuture<Boolean> isFreeOf(Traces traces, String prefix) {
        return CompletableFuture.failedFuture(new UnsupportedOperationException("this driver does not search"));
    }

    /** See {@link dev.forge.idempotent.spi.RecordStore#isSteady}. It may fail, or never end. */
    CompletableFuture<Boolean> isSteady();

    @Override
    void close();
}
