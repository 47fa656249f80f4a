package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.store.Futures;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;

/**
 * Any other driver, through Spring Data's blocking API on threads of our own, where no application transaction is
 * open. It sends scripts alone, which every driver routes to the primary.
 */
final class BlockingLink implements Link {

    private static final int THREADS = 16;
    private static final int QUEUE = 10_000;

    /** Each driver has its own exception types, but all keep the server's words. */
    private static final Pattern REFUSAL = Pattern.compile("\\b(OOM|READONLY|LOADING|MISCONF|NOREPLICAS|WRONGTYPE)\\b");

    private final RedisConnectionFactory factory;
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS, THREADS, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(QUEUE), Futures.daemons("redis"));

    BlockingLink(RedisConnectionFactory factory) {
        this.factory = factory;
        threads.allowCoreThreadTimeOut(true);
    }

    /** The driver reconnects by itself, so this only warms it. */
    @Override
    public CompletableFuture<?> connect() {
        return ask(RedisConnection::ping);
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
        return "";
    }

    @Override
    public CompletableFuture<String> memoryInfo() {
        return ask(connection -> connection.serverCommands().info("memory"));
    }

    private CompletableFuture<String> ask(Function<RedisConnection, @Nullable Object> question) {
        CompletableFuture<String> answer = new CompletableFuture<>();
        run(answer, connection -> String.valueOf(question.apply(connection)));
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
