package dev.forge.idempotent.store.redis;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ByteArrayOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The tuned path: one connection of our own, which all callers share. */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome goes to its request.
final class LettuceLink implements Link {

    private static final int CLOSE_SECONDS = 2;

    private final LettuceClient client;
    private final Duration timeout;
    private final AtomicReference<CompletableFuture<?>> connecting =
            new AtomicReference<>(CompletableFuture.completedFuture(null));
    private volatile @Nullable StatefulConnection<byte[], byte[]> connection;

    LettuceLink(LettuceClient client, Duration timeout) {
        this.client = client;
        this.timeout = timeout;
    }

    @Override
    public CompletableFuture<?> connect() {
        CompletableFuture<?> last = connecting.get();
        CompletableFuture<Boolean> start = new CompletableFuture<>();
        // Opening a channel can resolve names and load classes, which no caller's or I/O thread should wait for.
        CompletableFuture<?> attempt = start.thenComposeAsync(
                        go -> client.connector().get(),
                        client.client().getResources().eventExecutorGroup())
                .thenAccept(this::use);
        if (last.isDone() && connecting.compareAndSet(last, attempt)) {
            start.complete(true);
        }
        return connecting.get();
    }

    private void use(StatefulConnection<byte[], byte[]> fresh) {
        StatefulConnection<byte[], byte[]> old = connection;
        connection = fresh;
        if (old != null) {
            fresh.getResources()
                    .eventExecutorGroup()
                    .schedule(old::closeAsync, timeout.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    @Override
    public void send(Request request) {
        send(request, request.script == null ? CommandType.SET : CommandType.EVALSHA, true);
    }

    private void send(Request request, CommandType type, boolean mayReconnect) {
        if (request.isDone()) {
            return;
        }
        StatefulConnection<byte[], byte[]> used = connection;
        if (used == null) {
            sendAfterConnecting(request, type);
            return;
        }
        AsyncCommand<byte[], byte[], byte[]> command = new AsyncCommand<>(
                new Command<>(type, new ByteArrayOutput<>(ByteArrayCodec.INSTANCE), arguments(request, type)));
        command.whenComplete((reply, failure) -> {
            if (failure == null) {
                request.complete(reply);
            } else if (failure instanceof RedisCommandExecutionException) {
                refused(request, type, new Refusal(String.valueOf(failure.getMessage())));
            } else if (!mayReconnect) {
                request.completeExceptionally(failure);
            } else if (used == connection) {
                // A dropped connection is no outage while a new one can be had, and every command is safe to repeat.
                sendAfterConnecting(request, type);
            } else {
                send(request, type, false);
            }
        });
        try {
            used.dispatch(command);
        } catch (RuntimeException e) {
            command.completeExceptionally(e);
        }
    }

    private void refused(Request request, CommandType type, Refusal refusal) {
        if (type == CommandType.EVALSHA && refusal.is("NOSCRIPT")) {
            send(request, CommandType.EVAL, true);
        } else {
            request.completeExceptionally(refusal);
        }
    }

    private void sendAfterConnecting(Request request, CommandType type) {
        connect().whenComplete((connected, failure) -> {
            if (failure == null) {
                send(request, type, false);
            } else {
                request.completeExceptionally(failure);
            }
        });
    }

    private static CommandArgs<byte[], byte[]> arguments(Request request, CommandType type) {
        CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
        if (request.script != null) {
            arguments
                    .add(type == CommandType.EVAL ? request.script.source : request.script.sha)
                    .add(1);
        }
        arguments.addKey(request.key);
        for (byte[] argument : request.arguments) {
            arguments.add(argument);
        }
        return arguments;
    }

    @Override
    public boolean sendsSet() {
        return true;
    }

    @Override
    public String shardOf(byte[] key) {
        if (connection instanceof StatefulRedisClusterConnection<?, ?> cluster) {
            RedisClusterNode node = cluster.getPartitions().getPartitionBySlot(SlotHash.getSlot(key));
            return node == null ? "unassigned slots" : node.getNodeId();
        }
        return "";
    }

    @Override
    public CompletableFuture<String> memoryInfo() {
        if (connection instanceof StatefulRedisClusterConnection<?, ?> cluster) {
            return cluster.async().info("memory").toCompletableFuture();
        }
        return connection instanceof StatefulRedisConnection<?, ?> single
                ? single.async().info("memory").toCompletableFuture()
                : CompletableFuture.completedFuture("");
    }

    @Override
    public void close() {
        // If the application has stopped the shared threads already, nothing would ever report the end.
        client.client()
                .shutdownAsync(0, CLOSE_SECONDS, TimeUnit.SECONDS)
                .exceptionally(failure -> null)
                .completeOnTimeout(null, CLOSE_SECONDS, TimeUnit.SECONDS)
                .join();
    }
}
