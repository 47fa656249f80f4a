package dev.forge.benchmarks;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;

/** A proxy on loopback that holds each reply back, as a network would. It shares the cores with everything else. */
@SuppressWarnings("FutureReturnValueIgnored") // Each task ends with its socket.
final class DistantRedis implements AutoCloseable {

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Reply(long due, byte[] bytes) {}

    private final ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Duration delay;

    DistantRedis(int redisPort, Duration delay) throws IOException {
        this.delay = delay;
        repeat(() -> join(server.accept(), new Socket(InetAddress.getLoopbackAddress(), redisPort)));
    }

    int port() {
        return server.getLocalPort();
    }

    private boolean join(Socket client, Socket redis) throws IOException {
        client.setTcpNoDelay(true);
        redis.setTcpNoDelay(true);
        threads.submit(() -> {
            try (client;
                    redis) {
                return client.getInputStream().transferTo(redis.getOutputStream());
            }
        });
        BlockingQueue<Reply> replies = new LinkedBlockingQueue<>();
        byte[] buffer = new byte[1 << 16];
        repeat(() -> {
            int length = redis.getInputStream().read(buffer);
            return length > 0
                    && replies.add(new Reply(System.nanoTime() + delay.toNanos(), Arrays.copyOf(buffer, length)));
        });
        repeat(() -> {
            Reply reply = replies.take();
            Load.sleepUntil(reply.due());
            client.getOutputStream().write(reply.bytes());
            return true;
        });
        return true;
    }

    /** Takes the step on a thread of its own, until it fails or gives false. */
    private void repeat(Callable<Boolean> step) {
        threads.submit(() -> {
            boolean goesOn = true;
            while (goesOn) {
                goesOn = step.call();
            }
            return true;
        });
    }

    @Override
    public void close() throws IOException {
        server.close();
        threads.shutdownNow();
    }
}
