package dev.forge.idempotent.store.redis.link;

import dev.forge.idempotent.support.Futures;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;

/**
 * Any other driver, through Spring Data's blocking API on threads of our own, where no application transaction is
 * open. It sends scripts alone, which every driver routes to the primary.
 */
public final class BlockingLink implements Link {

    private static final int THREADS = 16;
    private static final String REPLICATION = "replication";

    /** Half of Jedis's default pool, so that claims still find a connection. */
    private static final int BULK_THREADS = 4;

    /** Each driver has its own exception types. All keep the server's words, but Redisson may drop their code. */
    private static final Map<String, String> REFUSALS = Map.of(
            "OOM", "not allowed when used memory",
            "READONLY", "against a read only",
            "LOADING", "is loading the dataset",
            "MISCONF", "MISCONF",
            "NOREPLICAS", "Not enough good replicas",
            "WRONGTYPE", "holding the wrong kind of value");

    private final RedisConnectionFactory factory;

    /** The queue needs no bound: requests stop coming when the first is overdue. */
    private final ThreadPoolExecutor threads;

    private final Runnable nextEpoch;
    private final Replication replication = new Replication();
    private volatile CompletableFuture<?> poll = Futures.NOW;
    private volatile CompletableFuture<?> info = Futures.NOW;
    private int watches;

    /** The shards on which a command has got no answer since their last reply. The next may be another server's. */
    private final Set<String> inDoubt = ConcurrentHashMap.newKeySet();

    private volatile List<RedisClusterNode> clusterNodes = List.of();

    public BlockingLink(RedisConnectionFactory factory, Runnable nextEpoch) {
        this(factory, nextEpoch, THREADS);
    }

    private BlockingLink(RedisConnectionFactory factory, Runnable nextEpoch, int size) {
        this.factory = factory;
        this.nextEpoch = nextEpoch;
        threads = new ThreadPoolExecutor(
                size, size, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), Futures.daemons("redis"));
        threads.allowCoreThreadTimeOut(true);
    }

    @Override
    public Link bulk() {
        return new BlockingLink(factory, () -> {}, BULK_THREADS);
    }

    /** A driver can hide a restart or a failover by reconnecting in silence. */
    @Override
    public void watch() {
        if (watches++ % WATCHES_PER_POLL == 0 && replication.canBeRead() && poll.isDone()) {
            poll = ask(this::identify);
        }
    }

    /** Starts an epoch if a server has a new replication id, and tells whether there was an earlier one to compare it with. */
    private boolean identify(RedisConnection connection) {
        if (!replication.canBeRead()) {
            return false;
        }
        String answer;
        try {
            answer = replicationInfo(connection);
        } catch (RuntimeException e) {
            replication.failed(e);
            return false;
        }
        // Under the lock, so that no other thread takes the new id for the old one before the epoch has grown.
        synchronized (replication) {
            boolean known = !replication.ids().isEmpty();
            if (replication.update(answer) && known) {
                nextEpoch.run();
            }
            return known && Replication.hasId(answer);
        }
    }

    /** Each primary of a Cluster is asked by name, since Redisson would ask only the one that has the first slot. */
    private String replicationInfo(RedisConnection connection) {
        if (clusterNodes.isEmpty() || !(connection instanceof RedisClusterConnection cluster)) {
            return String.valueOf(connection.serverCommands().info(REPLICATION));
        }
        return clusterNodes(cluster).stream()
                .filter(node -> node.isConnected() && !node.isMarkedAsFail())
                .filter(node -> !node.getSlotRange().getSlots().isEmpty())
                .map(node -> String.valueOf(cluster.serverCommands().info(node, REPLICATION)))
                .collect(Collectors.joining());
    }

    @Override
    public CompletableFuture<Boolean> isSteady() {
        return ask(connection -> (identify(connection) || replication.ids().isEmpty() || !replication.canBeRead())
                && !replication.hasJustLostAReplica());
    }

    /** The driver reconnects by itself, so this only learns the servers' ids, and which node of a Cluster has which slots. */
    @Override
    public CompletableFuture<Void> connect() {
        return ask(connection -> {
                    clusterNodes = clusterNodes(connection);
                    return identify(connection);
                })
                .thenAccept(known -> {});
    }

    private static List<RedisClusterNode> clusterNodes(RedisConnection connection) {
        List<RedisClusterNode> nodes = new ArrayList<>();
        if (connection instanceof RedisClusterConnection cluster) {
            cluster.clusterGetNodes().forEach(nodes::add);
        }
        return nodes;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The sender has the request.
    public void send(RedisRequest request) {
        byte[] source = Objects.requireNonNull(request.script).source;
        byte[][] keyAndArguments = new byte[request.arguments.length + 1][];
        keyAndArguments[0] = request.key;
        System.arraycopy(request.arguments, 0, keyAndArguments, 1, request.arguments.length);
        run(request, connection -> {
            if (request.tail.length > 0) {
                byte[] head = request.arguments[0];
                keyAndArguments[1] = ByteBuffer.allocate(head.length + request.tail.length)
                        .put(head)
                        .put(request.tail)
                        .array();
            }
            byte[] reply;
            try {
                reply = connection.scriptingCommands().eval(source, ReturnType.VALUE, 1, keyAndArguments);
            } catch (RedisConnectionFailureException dropped) {
                request.mayHaveRun = true;
                inDoubt.add(shardOf(request.key));
                throw new Dropped(dropped);
            }
            if (!inDoubt.isEmpty()) {
                settleDoubt(shardOf(request.key), connection);
            }
            request.answer(reply);
            return reply;
        });
        request.whenComplete((reply, failure) -> {
            if (failure != null && !(failure instanceof ErrorReply)) {
                inDoubt.add(shardOf(request.key));
            }
        });
    }

    /** In this order, so that no other thread hands on its reply before the epoch has grown. */
    private void settleDoubt(String shard, RedisConnection connection) {
        if (inDoubt.contains(shard)) {
            if (!identify(connection)) {
                nextEpoch.run();
            }
            inDoubt.remove(shard);
        }
    }

    @Override
    public boolean sendsSet() {
        return false;
    }

    @Override
    public String shardOf(byte[] key) {
        int slot = ClusterSlotHashUtil.calculateSlot(key);
        return clusterNodes.stream()
                .filter(node -> node.servesSlot(slot))
                .map(node -> String.valueOf(node.getId()))
                .findFirst()
                .orElse("");
    }

    @Override
    public void readInfo(BiConsumer<String, String> reader) {
        if (replication.canBeRead() && info.isDone()) {
            info = ask(connection -> String.valueOf(connection.serverCommands().info()))
                    .thenAccept(text -> reader.accept("", text));
        }
    }

    private <T> CompletableFuture<T> ask(Function<RedisConnection, T> question) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        run(answer, question);
        return answer;
    }

    private <T extends @Nullable Object> void run(CompletableFuture<T> reply, Function<RedisConnection, T> command) {
        try {
            threads.execute(() -> attempt(reply, command));
        } catch (RejectedExecutionException e) {
            reply.completeExceptionally(e);
        }
    }

    /** A pool can hold a dropped connection for each thread. That is no outage while a new one can be had. */
    private <T extends @Nullable Object> void attempt(
            CompletableFuture<T> reply, Function<RedisConnection, T> command) {
        for (int drops = 0; !reply.isDone(); drops++) {
            try (RedisConnection connection = factory.getConnection()) {
                reply.complete(command.apply(connection));
            } catch (RuntimeException e) {
                if (!(e instanceof Dropped) || drops == THREADS) {
                    reply.completeExceptionally(refusalOr(e));
                }
            }
        }
    }

    private static RuntimeException refusalOr(RuntimeException failure) {
        String words = String.valueOf(
                NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
        return REFUSALS.entrySet().stream()
                .filter(refusal -> words.contains(refusal.getValue()))
                .<RuntimeException>map(refusal -> new ErrorReply(refusal.getKey()))
                .findAny()
                .orElse(failure);
    }

    /** A connection failed after it was had. */
    private static final class Dropped extends RuntimeException {

        private static final long serialVersionUID = 1;

        Dropped(Throwable cause) {
            super(cause);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
