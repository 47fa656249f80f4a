package dev.forge.idempotent.store.redis.lettuce;

import dev.forge.idempotent.store.redis.link.ErrorReply;
import dev.forge.idempotent.store.redis.link.Link;
import dev.forge.idempotent.store.redis.link.Outbox;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.store.redis.link.Traces;
import dev.forge.idempotent.support.Futures;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The tuned path: one connection of our own to each primary, which all callers share. */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome goes to its request.
final class LettuceLink implements Link {

    private static final Duration DRAIN_INTERVAL = Duration.ofMillis(50);

    /**
     * How a request is sent this time.
     *
     * @param mayReconnect whether a dropped connection is worth a new one. It is not if it was new itself
     * @param importing the node that a slot is moving to, if the key is there already
     */
    private record Route(
            CommandType type,
            boolean mayReconnect,
            int redirects,
            @Nullable Primary importing) {

        static final Route SET = new Route(CommandType.SET, true, 0, null);
        static final Route SCRIPT = new Route(CommandType.EVALSHA, true, 0, null);
    }

    private final LettuceClient client;
    private final Topology topology;
    private final boolean isBulk;
    private final Outbox outbox;

    private volatile boolean closed;
    private int watches;

    LettuceLink(LettuceClient client, Topology topology) {
        this(client, topology, false);
    }

    private LettuceLink(LettuceClient client, Topology topology, boolean isBulk) {
        this.client = client;
        this.topology = topology;
        this.isBulk = isBulk;
        this.outbox =
                new Outbox(client.io, request -> send(request, request.script == null ? Route.SET : Route.SCRIPT));
        client.io.repeat(DRAIN_INTERVAL, outbox::drain);
    }

    @Override
    public Link bulk() {
        return new LettuceLink(client, topology, true);
    }

    @Override
    public CompletableFuture<Void> connect() {
        return closed ? CompletableFuture.failedFuture(new IllegalStateException(STOPPED)) : topology.connect();
    }

    /** Where the primary is, the link for claims finds out. */
    @Override
    public CompletableFuture<Void> relocate(RedisRequest probe) {
        Primary primary = topology.primaryOf(probe.key);
        if (primary == null || closed) {
            return connect();
        }
        return isBulk ? primary.bulk.connect() : topology.relocate(probe);
    }

    @Override
    public void watch() {
        boolean pollIsDue = watches++ % WATCHES_PER_POLL == 0;
        topology.primaries().forEach(primary -> primary.watch(pollIsDue));
        topology.watch(pollIsDue);
    }

    @Override
    public void send(RedisRequest request) {
        outbox.add(request);
    }

    private void send(RedisRequest request, Route route) {
        if (request.isDone()) {
            return;
        }
        LettuceConnector connector = connectorFor(request, route);
        StatefulRedisConnection<byte[], byte[]> used = connector == null ? null : connector.connection();
        if (connector == null || used == null) {
            sendAfterConnecting(request, route, connector);
            return;
        }
        LettuceCommand command = new LettuceCommand(request, route.type(), connector, failure -> {
            if (failure instanceof ErrorReply refusal) {
                refused(request, route, refusal);
            } else {
                lost(request, route, connector, used, failure);
            }
        });
        try {
            if (route.importing() != null) {
                used.async().asking();
            }
            connector.noteSent(command);
            used.dispatch(command);
        } catch (RuntimeException e) {
            command.completeExceptionally(e);
        }
    }

    private @Nullable Primary primaryFor(RedisRequest request, Route route) {
        return route.importing() == null ? topology.primaryOf(request.key) : route.importing();
    }

    private @Nullable LettuceConnector connectorFor(RedisRequest request, Route route) {
        Primary primary = primaryFor(request, route);
        return primary == null ? null : (isBulk ? primary.bulk : primary.claims);
    }

    /** A dropped connection is no outage while a new one can be had, and every command is safe to repeat. */
    private void lost(
            RedisRequest request,
            Route route,
            LettuceConnector connector,
            StatefulRedisConnection<byte[], byte[]> used,
            Throwable failure) {
        request.mayHaveRun = true;
        if (used != connector.connection()) {
            send(request, new Route(route.type(), false, route.redirects(), null));
        } else if (route.mayReconnect() && !request.isDone()) {
            sendAfterConnecting(request, route, connector);
        } else {
            request.completeExceptionally(failure);
        }
    }

    private void refused(RedisRequest request, Route route, ErrorReply refusal) {
        if (route.type() == CommandType.EVALSHA && refusal.is("NOSCRIPT")) {
            send(request, new Route(CommandType.EVAL, route.mayReconnect(), route.redirects(), route.importing()));
            return;
        }
        Primary from = primaryFor(request, route);
        Primary target =
                from == null || route.redirects() >= client.maxRedirects ? null : topology.follow(refusal, from);
        if (target != null) {
            send(request, new Route(route.type(), true, route.redirects() + 1, refusal.is("ASK ") ? target : null));
            return;
        }
        if (!refusal.changedNothing()) {
            request.mayHaveRun = true;
        }
        request.completeExceptionally(refusal);
    }

    private void sendAfterConnecting(RedisRequest request, Route route, @Nullable LettuceConnector connector) {
        (connector == null || closed ? connect() : connector.connect()).whenComplete((connected, failure) -> {
            if (failure == null || connectorFor(request, route) != connector) {
                send(request, new Route(route.type(), false, route.redirects(), route.importing()));
            } else {
                request.completeExceptionally(failure);
            }
        });
    }

    @Override
    public boolean sendsSet() {
        return true;
    }

    @Override
    public String shardOf(byte[] key) {
        Primary primary = topology.primaryOf(key);
        return primary == null ? "" : primary.name;
    }

    @Override
    public void readInfo(BiConsumer<String, String> reader) {
        topology.primaries().forEach(primary -> primary.readInfo(reader));
    }

    @Override
    public CompletableFuture<Boolean> isSteady() {
        return holdsForAll(Primary::isSteady);
    }

    /** A server that does not tell its id is not asked, since such proxies may close the connection at the question. */
    @Override
    public CompletableFuture<Boolean> isFreeOf(Traces traces, String prefix) {
        if (topology.primaries().isEmpty()) {
            return CompletableFuture.failedFuture(new IllegalStateException("no server is known"));
        }
        return holdsForAll(primary -> {
            StatefulRedisConnection<byte[], byte[]> connection = primary.open();
            return connection == null || primary.replication.ids().isEmpty()
                    ? CompletableFuture.failedFuture(new IllegalStateException(primary.name + " cannot be searched"))
                    : new TraceSearch(connection.async(), traces, prefix).findsNone();
        });
    }

    private CompletableFuture<Boolean> holdsForAll(Function<Primary, CompletableFuture<Boolean>> question) {
        List<CompletableFuture<Boolean>> each =
                topology.primaries().stream().map(question).toList();
        return Futures.all(each.stream()).thenApply(all -> each.stream().allMatch(CompletableFuture::join));
    }

    @Override
    public void close() {
        closed = true;
        if (!isBulk) {
            client.close();
        }
    }
}
