package dev.forge.idempotent.store.redis.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.concurrent.ImmediateEventExecutor;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class NamesOffTheLoopTest {

    @Test
    void loopGoesOnWhileANameIsLookedUp() {
        List<Runnable> elsewhere = new ArrayList<>();
        try (NamesOffTheLoop names = new NamesOffTheLoop(elsewhere::add)) {
            var resolver = names.getResolver(ImmediateEventExecutor.INSTANCE);
            var one = resolver.resolve(InetSocketAddress.createUnresolved("127.0.0.1", 6379));
            var all = resolver.resolveAll(InetSocketAddress.createUnresolved("127.0.0.1", 6379));
            var malformed = resolver.resolve(InetSocketAddress.createUnresolved("[::x]", 6379));
            assertThat(List.of(one.isDone(), all.isDone(), malformed.isDone())).containsOnly(false);

            elsewhere.forEach(Runnable::run);
            assertThat(one.getNow()).isEqualTo(new InetSocketAddress("127.0.0.1", 6379));
            assertThat(all.getNow()).containsExactly(one.getNow());
            assertThat(malformed.cause()).isInstanceOf(UnknownHostException.class);
        }
    }
}
