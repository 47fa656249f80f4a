package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.store.Futures;
import dev.forge.idempotent.store.StoreUnavailableException;
import dev.forge.idempotent.store.StoredRecord;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * Puts a deadline on each request, and a circuit breaker on each shard. Requests to a silent shard fail at once. One that
 * refuses writes still gets them, because it answers quickly and its records still count. Only a probe in the background
 * ends the trouble, so no caller pays for finding out.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed probe or connection is simply tried again.
final class Breaker implements AutoCloseable {

    private static final long PROBE_MILLIS = 250;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Trouble(String reason, boolean silent, byte[] probeKey) {}

    private final Link link;
    private final Watchdog watchdog;
    private final UnaryOperator<byte[]> probeKeyBeside;
    private final Map<String, Trouble> shards = new ConcurrentHashMap<>();
    private final Set<String> probing = ConcurrentHashMap.newKeySet();
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Futures.daemons("watchdog"));

    Breaker(Link link, Duration timeout, UnaryOperator<byte[]> probeKeyBeside) {
        this.link = link;
        this.watchdog = new Watchdog(timeout);
        this.probeKeyBeside = probeKeyBeside;
        long beat = watchdog.interval().toNanos();
        timer.scheduleWithFixedDelay(watchdog::beat, beat, beat, TimeUnit.NANOSECONDS);
        timer.scheduleWithFixedDelay(this::probe, PROBE_MILLIS, PROBE_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** Sends the request. Pass its failure to {@link #failed}. */
    Request send(Request request) {
        Trouble trouble = shards.isEmpty() ? null : shards.get(link.shardOf(request.key));
        if (trouble != null && trouble.silent()) {
            request.completeExceptionally(new StoreUnavailableException(trouble.reason(), false));
        } else if (timer.isShutdown()) {
            request.completeExceptionally(new StoreUnavailableException("the application has stopped", false));
        } else {
            dispatch(request);
        }
        return request;
    }

    private void dispatch(Request request) {
        watchdog.watch(request);
        link.send(request);
    }

    /** Notes a request's failure, and returns what to tell its sender. */
    RuntimeException failed(byte[] key, Throwable thrown) {
        Throwable failure = Futures.cause(thrown);
        if (failure instanceof StoreUnavailableException known) {
            return known;
        }
        if (failure instanceof Refusal refusal && refusal.is("WRONGTYPE")) {
            return StoredRecord.unreadable();
        }
        Trouble trouble = trouble(failure, probeKeyBeside.apply(key));
        shards.put(link.shardOf(key), trouble);
        return new StoreUnavailableException(trouble.reason(), trouble.silent());
    }

    private static Trouble trouble(Throwable failure, byte[] probeKey) {
        Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
        String words = root.getMessage() == null ? root.getClass().getSimpleName() : root.getMessage();
        // Some drivers append the command and its arguments, which hold results.
        String reason = words.split("(?i)[,.]? ?(command|params):", 2)[0];
        return new Trouble(reason, !(failure instanceof Refusal), probeKey);
    }

    Optional<String> trouble() {
        return shards.values().stream().findAny().map(Trouble::reason);
    }

    private void probe() {
        shards.forEach((shard, trouble) -> {
            if (probing.add(shard)) {
                Request probe = new Request(Script.PROBE, trouble.probeKey());
                probe.whenComplete((reply, failure) -> probed(shard, trouble, failure));
                dispatch(probe);
            }
        });
    }

    private void probed(String shard, Trouble before, @Nullable Throwable failure) {
        if (failure == null) {
            shards.remove(shard);
        } else {
            Trouble trouble = trouble(Futures.cause(failure), before.probeKey());
            shards.put(shard, trouble);
            if (!(failure instanceof Refusal refusal && refusal.is("OOM"))) {
                // The connection may be half open, or lead to a demoted primary.
                link.connect();
            }
        }
        probing.remove(shard);
    }

    @Override
    public void close() {
        timer.shutdownNow();
        link.close();
        watchdog.expireAll();
    }
}
