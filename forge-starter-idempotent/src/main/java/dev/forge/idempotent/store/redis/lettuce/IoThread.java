package dev.forge.idempotent.store.redis.lettuce;

import dev.forge.idempotent.support.Futures;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.resolver.DefaultAddressResolverGroup;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The thread that serves all of a client's channels, so that the commands which one task writes share a flush to each
 * node. It is ours, because the application may block its own, or stop them while calls still run.
 */
final class IoThread implements Executor {

    static final int CLOSE_SECONDS = 2;

    /** In a longer task, Redis can start on these while the rest are written. */
    private static final int COMMANDS_PER_FLUSH = 64;

    /** The least that Lettuce takes. */
    private static final int COMPUTATION_THREADS = 2;

    final ClientResources resources;

    private final CompletableFuture<EventLoop> loop = new CompletableFuture<>();

    /** {@code theirs} are the application's, if it has any, whose ways to resolve names and set channels up hold. */
    IoThread(@Nullable ClientResources theirs) {
        NettyCustomizer customizer = theirs == null ? new NettyCustomizer() {} : theirs.nettyCustomizer();
        ClientResources.Builder builder = ClientResources.builder();
        if (theirs != null) {
            builder.socketAddressResolver(theirs.socketAddressResolver());
        }
        resources = builder.eventLoopGroupProvider(new DefaultEventLoopGroupProvider(1))
                .computationThreadPoolSize(COMPUTATION_THREADS)
                .addressResolverGroup(
                        theirs == null || theirs.addressResolverGroup() instanceof DefaultAddressResolverGroup
                                ? new NamesOffTheLoop(Futures.threadEach("names"))
                                : theirs.addressResolverGroup())
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .nettyCustomizer(new NettyCustomizer() {
                    @Override
                    public void afterBootstrapInitialized(Bootstrap bootstrap) {
                        customizer.afterBootstrapInitialized(bootstrap);
                    }

                    @Override
                    public void afterChannelInitialized(Channel channel) {
                        customizer.afterChannelInitialized(channel);
                        channel.pipeline().addFirst(new FlushConsolidationHandler(COMMANDS_PER_FLUSH, true));
                        loop.complete(channel.eventLoop());
                    }
                })
                .build();
    }

    /** Before the first channel and after the close, the task runs on the caller's thread. */
    @Override
    public void execute(Runnable task) {
        EventLoop known = loop.getNow(null);
        if (known == null) {
            task.run();
            return;
        }
        try {
            known.execute(task);
        } catch (RejectedExecutionException closed) {
            task.run();
        }
    }

    /** Repeats a task from the first channel until the close. The thread wakes for it by itself. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void repeat(Duration interval, Runnable task) {
        loop.thenAccept(known -> Futures.repeat(known, interval, task));
    }

    void close() {
        resources.shutdown(0, CLOSE_SECONDS, TimeUnit.SECONDS).awaitUninterruptibly(CLOSE_SECONDS, TimeUnit.SECONDS);
        resources
                .eventLoopGroupProvider()
                .shutdown(0, CLOSE_SECONDS, TimeUnit.SECONDS)
                .awaitUninterruptibly(CLOSE_SECONDS, TimeUnit.SECONDS);
    }
}
