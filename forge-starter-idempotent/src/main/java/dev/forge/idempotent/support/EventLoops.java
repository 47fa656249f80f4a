package dev.forge.idempotent.support;

import io.netty.util.internal.ThreadExecutorMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import reactor.core.scheduler.Schedulers;

/** Recognises the threads that must not block. An application without Lettuce may lack both libraries. */
public final class EventLoops {

    private static final ClassLoader LOADER = EventLoops.class.getClassLoader();
    private static final boolean NETTY = ClassUtils.isPresent("io.netty.util.internal.ThreadExecutorMap", LOADER);

    private static final boolean REACTOR = ClassUtils.isPresent("reactor.core.publisher.Mono", LOADER);

    private EventLoops() {}

    public static boolean isCurrent() {
        return (REACTOR && Schedulers.isInNonBlockingThread()) || nettysLoop() != null;
    }

    /** Whether this is a Netty thread that is not Reactor's, as those of Lettuce and Redisson are. */
    public static boolean isDriversThread() {
        return nettysLoop() != null && !(REACTOR && Schedulers.isInNonBlockingThread());
    }

    /** The store answers on its own I/O thread. A call goes on where it may block if it could before, and not else. */
    public static Executor likeThisThread(Executor pool) {
        if (!isCurrent()) {
            return pool;
        }
        Executor loop = nettysLoop();
        return loop != null ? loop : task -> Schedulers.parallel().schedule(task);
    }

    private static @Nullable Executor nettysLoop() {
        return NETTY ? ThreadExecutorMap.currentExecutor() : null;
    }
}
