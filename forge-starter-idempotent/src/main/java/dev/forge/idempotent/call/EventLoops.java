package dev.forge.idempotent.call;

import io.netty.util.internal.ThreadExecutorMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import reactor.core.scheduler.Schedulers;

/** Recognises the threads that must not block. An application without Lettuce may lack both libraries. */
public final class EventLoops {

    private static final ClassLoader LOADER = EventLoops.class.getClassLoader();
    private static final boolean NETTY = ClassUtils.isPresent("io.netty.util.internal.ThreadExecutorMap", LOADER);

    public static final boolean REACTOR = ClassUtils.isPresent("reactor.core.publisher.Mono", LOADER);

    private EventLoops() {}

    static boolean isCurrent() {
        return (REACTOR && Schedulers.isInNonBlockingThread()) || current() != null;
    }

    /** Netty's loop, if this thread is one. */
    static @Nullable Executor current() {
        return NETTY ? ThreadExecutorMap.currentExecutor() : null;
    }
}
