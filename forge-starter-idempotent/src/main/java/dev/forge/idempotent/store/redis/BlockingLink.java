package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.store.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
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
final class BlockingLink implements Link {

    private static final int THREADS = 16;

    /** Each driver has its own exception types, but all keep the server's words. */
    private static final Pattern REFUSAL = Pattern.compile("\\b(OOM|READONLY|LOADING|MISCONF|NOREPLICAS|WRONGTYPE)\\b");

    private final RedisConnectionFactory factory;

    /** The queue needs no bound: requests stop coming when the first is overdue. */
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS, THREADS, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), Futures.daemons("redis"));

    private volatile List<RedisClusterNode> clusterNodes = List.of();

    BlockingLink(RedisConnectionFactory factory) {
        this.factory = factory;
        threads.allowCoreThreadTimeOut(true);
    }

    /** The driver reconnects by itself, so this only learns which node of a Cluster has which slots. */
    @Override
    public CompletableFuture<Void> connect() {
        return ask(BlockingLink::clusterNodes).thenAccept(nodes -> clusterNodes = nodes);
    }

    private static List<RedisClusterNode> clusterNodes(RedisConnection connection) {
        List<RedisClusterNode> nodes = new ArrayList<>();
        if (connection instanceof RedisClusterConnection cluster) {
            cluster.clusterGetNodes().forEach(nodes::add);
        }
        return nodes;
    }

    @Override
    public void send(Request request) {
        byte[] source = Objects.requireNonNull(request.script).source;
        byte[][] keyAndArguments = new byte[request.arguments.length + 1][];
        keyAndArguments[0] = request.key;
        System.arraycopy(request.arguments, 0, keyAndArguments, 1, request.arguments.length);
        run(request, connection -> connection.scriptingCommands().eval(source, ReturnType.VALUE, 1, keyAndArguments));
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
    public CompletableFuture<String> memoryInfo() {
        return ask(connection -> String.valueOf(connection.serverCommands().info("memory")));
    }

    @Override
    public boolean isStale() {
        return false;
    }

    private <T> CompletableFuture<T> ask(Function<RedisConnection, T> question) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        run(answer, question);
        return answer;
    }

    private <T extends @Nullable Object> void run(CompletableFuture<T> reply, Function<RedisConnection, T> command) {
        try {
            threads.execute(() -> {
                if (reply.isDone()) {
                    return;
                }
                try (RedisConnection connection = factory.getConnection()) {
                    reply.complete(command.apply(connection));
                } catch (RuntimeException e) {
                    String words = String.valueOf(
                            NestedExceptionUtils.getMostSpecificCause(e).getMessage());
                    // Redisson appends the command's arguments, which hold results.
                    Matcher code = REFUSAL.matcher(words);
                    reply.completeExceptionally(code.find() ? new Refusal(code.group()) : e);
                }
            });
        } catch (RejectedExecutionException e) {
            reply.completeExceptionally(e);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
