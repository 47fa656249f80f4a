package dev.forge.idempotent.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.redis.link.ErrorReply;
import dev.forge.idempotent.store.redis.link.Link;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.store.redis.link.Script;
import dev.forge.idempotent.store.redis.link.Traces;
import dev.forge.idempotent.store.redis.link.Watchdog;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * Puts a deadline on each request, and a circuit breaker on each shard. Requests to a silent shard fail at once. One that
 * refuses writes still gets them, because it answers quickly and its records still count. A probe in the background
 * ends the trouble, so no caller pays for finding out. So does the first late reply from a silent shard.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed probe or connection is simply tried again.
final class Breaker implements AutoCloseable {

    private static final Duration PROBE_INTERVAL = Duration.ofMillis(100);

    private static final long RECONNECT_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int FIRST_CONTACT_SECONDS = 10;

    /** Where an error message starts to quote the command's arguments. These hold results, which must not be logged. */
    private static final Pattern ARGUMENTS = Pattern.compile("(?i)[,.]? ?(channel:|command:|params:|with args)");

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Trouble(String reason, boolean silent, byte[] probeKey) {}

    private final Link link;
    private final Duration timeout;
    private final Watchdog watchdog;
    private final UnaryOperator<byte[]> probeKeyBeside;
    private final FirstWrites firstWrites;
    private final Map<String, Trouble> shards = new ConcurrentHashMap<>();
    private final Set<String> probing = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService timer = Futures.timer("watchdog");

    private volatile long reconnectAt = System.nanoTime();
    private @Nullable Breaker bulk;

    Breaker(Link link, Duration timeout, UnaryOperator<byte[]> probeKeyBeside, Runnable nextEpoch) {
        this.link = link;
        this.timeout = timeout;
        this.watchdog = new Watchdog(timeout);
        this.probeKeyBeside = probeKeyBeside;
        this.firstWrites = new FirstWrites(
                link, number -> probeKeyBeside.apply(Integer.toString(number).getBytes(UTF_8)), nextEpoch);

        Futures.repeat(timer, watchdog.interval(), watchdog::beat);
        Futures.repeat(timer, PROBE_INTERVAL, this::probe);
    }

    /** The breaker of the link for large records, which is opened on first use. */
    synchronized Breaker bulk() {
        if (bulk == null && !timer.isShutdown()) {
            bulk = new Breaker(link.bulk(), timeout, probeKeyBeside, () -> {});
        }
        return bulk == null ? this : bulk;
    }

    /** Repeats a short task until the close. */
    void repeat(Duration interval, Runnable task) {
        Futures.repeat(timer, interval, task);
    }

    /** An outage does not end because its link was closed. Requests go through until they fail again, or a probe succeeds. */
    void inheritTrouble(Breaker closed) {
        closed.shards.forEach(
                (shard, trouble) -> shards.put(shard, new Trouble(trouble.reason(), false, trouble.probeKey())));
    }

    /** Probes each shard until it has taken a write. See {@link FirstWrites}. */
    void afterLoss() {
        firstWrites.awaitAll();
    }

    /** Takes note of a claim that has won its key, before its reply is handed on. */
    void claimed(byte[] key) {
        firstWrites.taken(key);
    }

    CompletableFuture<Boolean> isSteady() {
        return link.isSteady().completeOnTimeout(false, timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    CompletableFuture<Boolean> isFreeOf(Traces traces, String prefix) {
        return link.isFreeOf(traces, prefix);
    }

    boolean sendsSet() {
        return link.sendsSet();
    }

    /** Waits for a first connection and a first reply, because a cold JVM is slow at both and that is no outage. */
    void awaitFirstContact(byte[] key) {
        RedisRequest probe = new RedisRequest(Script.PROBE, probeKeyBeside.apply(key));
        link.connect()
                .exceptionallyCompose(cold -> link.connect())
                .thenCompose(connected -> {
                    link.send(probe);
                    return probe;
                })
                .orTimeout(FIRST_CONTACT_SECONDS, TimeUnit.SECONDS)
                .handle((reply, failure) -> {
                    if (failure != null) {
                        shards.put(link.shardOf(key), trouble(Futures.cause(failure), probe.key));
                    }
                    return true;
                })
                .join();
    }

    /** Sends the request, and answers with its reply or with what {@link #failed} makes of its failure. */
    CompletableFuture<byte @Nullable []> ask(RedisRequest request) {
        return send(request).exceptionallyCompose(failure -> CompletableFuture.failedFuture(failed(request, failure)));
    }

    /** Sends the request. Pass its failure to {@link #failed}. */
    RedisRequest send(RedisRequest request) {
        Trouble trouble = shards.isEmpty() ? null : shards.get(link.shardOf(request.key));
        if (trouble != null && trouble.silent()) {
            request.completeExceptionally(new StoreUnavailableException(trouble.reason(), false));
        } else if (timer.isShutdown()) {
            request.completeExceptionally(new StoreUnavailableException(Link.STOPPED, false));
        } else {
            dispatch(request);
        }
        return request;
    }

    private void dispatch(RedisRequest request) {
        watchdog.watch(request);
        link.send(request);
    }

    /** Notes a request's failure, and returns what to tell its sender. */
    RuntimeException failed(RedisRequest request, Throwable thrown) {
        Throwable failure = Futures.cause(thrown);
        if (failure instanceof StoreUnavailableException known) {
            return known;
        }
        if (failure instanceof ErrorReply refusal && refusal.is("WRONGTYPE")) {
            return StoredRecord.unreadable();
        }
        Trouble trouble = trouble(failure, probeKeyBeside.apply(request.key));
        note(link.shardOf(request.key), trouble, request);
        return new StoreUnavailableException(trouble.reason(), trouble.silent() || request.mayHaveRun);
    }

    private void note(String shard, Trouble trouble, RedisRequest unanswered) {
        if (timer.isShutdown()) {
            return;
        }
        shards.put(shard, trouble);
        unanswered.onLateReply = () -> shards.computeIfPresent(shard, (same, now) -> now.silent() ? null : now);
    }

    private static Trouble trouble(Throwable failure, byte[] probeKey) {
        Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
        String words = root.getMessage() == null ? root.getClass().getSimpleName() : root.getMessage();
        return new Trouble(ARGUMENTS.split(words, 2)[0], !(failure instanceof ErrorReply), probeKey);
    }

    Optional<String> trouble() {
        return shards.values().stream().findAny().map(Trouble::reason);
    }

    private void probe() {
        shards.forEach((shard, trouble) -> probe(shard, trouble.probeKey()));
        firstWrites.awaited().forEach(key -> probe(link.shardOf(key), key));
    }

    private void probe(String shard, byte[] key) {
        if (probing.add(shard)) {
            RedisRequest probe = new RedisRequest(Script.PROBE, key);
            probe.whenComplete((reply, failure) -> probed(shard, probe, failure));
            dispatch(probe);
        }
    }

    private void probed(String shard, RedisRequest probe, @Nullable Throwable failure) {
        if (failure == null) {
            firstWrites.taken(probe.key);
            shards.remove(shard);
        } else {
            // A probe that was lost on an old connection must not start the outage anew.
            if (shards.containsKey(shard)) {
                note(shard, trouble(Futures.cause(failure), probe.key), probe);
            }
            boolean full = failure instanceof ErrorReply refusal && refusal.is("OOM");
            if (!full && System.nanoTime() - reconnectAt >= 0) {
                reconnectAt = System.nanoTime() + RECONNECT_NANOS;
                // The connection may lead to a primary that has been replaced.
                link.relocate(new RedisRequest(Script.PROBE, probe.key));
            }
        }
        probing.remove(shard);
    }

    @Override
    public void close() {
        timer.shutdownNow();
        if (bulk() != this) {
            bulk().close();
        }
        watchdog.expireAll();
        link.close();
    }
}
