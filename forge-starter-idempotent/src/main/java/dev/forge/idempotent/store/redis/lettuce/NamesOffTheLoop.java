package dev.forge.idempotent.store.redis.lettuce;

import io.netty.resolver.AddressResolver;
import io.netty.resolver.AddressResolverGroup;
import io.netty.resolver.InetNameResolver;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Promise;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;

/** The JDK's name lookup on other threads. Netty's default blocks the loop with it, so one slow name stalls every shard. */
final class NamesOffTheLoop extends AddressResolverGroup<InetSocketAddress> {

    private final Executor threads;

    NamesOffTheLoop(Executor threads) {
        this.threads = threads;
    }

    @Override
    protected AddressResolver<InetSocketAddress> newResolver(EventExecutor loop) {
        return new InetNameResolver(loop) {
            @Override
            protected void doResolve(String host, Promise<InetAddress> address) {
                lookUp(() -> InetAddress.getByName(host), address);
            }

            @Override
            protected void doResolveAll(String host, Promise<List<InetAddress>> addresses) {
                lookUp(() -> List.of(InetAddress.getAllByName(host)), addresses);
            }
        }.asAddressResolver();
    }

    private <T> void lookUp(Callable<T> question, Promise<T> answer) {
        threads.execute(() -> {
            try {
                answer.trySuccess(question.call());
            } catch (Exception unknown) {
                answer.tryFailure(unknown);
            }
        });
    }
}
