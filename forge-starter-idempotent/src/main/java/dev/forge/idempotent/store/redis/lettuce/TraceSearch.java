package dev.forge.idempotent.store.redis.lettuce;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.redis.link.Traces;
import dev.forge.idempotent.support.Futures;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import io.lettuce.core.api.async.RedisAsyncCommands;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.springframework.util.Assert;

/** Searches one server for {@link Traces}. It pauses between pages of keys, and gives up on a large database. */
final class TraceSearch {

    private static final int PAGE = 500;
    private static final int MAX_PAGES = 2000;
    private static final Duration PAUSE = Duration.ofMillis(10);

    /** Past the longest header of a record. */
    private static final int HEAD_BYTES = 128;

    private final RedisAsyncCommands<byte[], byte[]> redis;
    private final Traces traces;
    private final String prefix;

    TraceSearch(RedisAsyncCommands<byte[], byte[]> redis, Traces traces, String prefix) {
        this.redis = redis;
        this.traces = traces;
        this.prefix = prefix;
    }

    CompletableFuture<Boolean> findsNone() {
        Predicate<StoredRecord> records = traces.records();
        return redis.scriptExists(traces.scripts().toArray(String[]::new))
                .toCompletableFuture()
                .thenCompose(cached -> cached.contains(true) || records == null
                        ? completedFuture(!cached.contains(true))
                        : noneFrom(ScanCursor.INITIAL, MAX_PAGES, records));
    }

    private CompletableFuture<Boolean> noneFrom(ScanCursor cursor, int pagesLeft, Predicate<StoredRecord> records) {
        // A digest has 22 characters, which leaves out the probes.
        String keys = prefix.replaceAll("[\\\\*?\\[]", "\\\\$0") + "?".repeat(22);
        return redis.scan(cursor, ScanArgs.Builder.matches(keys).limit(PAGE))
                .toCompletableFuture()
                .thenCompose(page -> noneIn(page.getKeys(), records).thenCompose(none -> {
                    if (!none || page.isFinished()) {
                        return completedFuture(none);
                    }
                    Assert.state(pagesLeft > 1, "the database is too large to search");
                    return Futures.after(PAUSE).thenCompose(paused -> noneFrom(page, pagesLeft - 1, records));
                }));
    }

    /** A key that has expired meanwhile gives no bytes. */
    private CompletableFuture<Boolean> noneIn(List<byte[]> keys, Predicate<StoredRecord> records) {
        List<CompletableFuture<byte[]>> heads = keys.stream()
                .map(key -> redis.getrange(key, 0, HEAD_BYTES).toCompletableFuture())
                .toList();
        return Futures.all(heads.stream())
                .thenApply(all -> heads.stream()
                        .map(CompletableFuture::join)
                        .noneMatch(head -> head.length > 0 && records.test(StoredRecord.decode(head))));
    }
}
