package dev.forge.idempotent.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.store.redis.link.Link;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.store.redis.link.Requests;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

class BreakerTest {

    @Test
    void lateReplyEndsTheOutageThoughNoProbeIsAnswered() {
        try (Breaker breaker = new Breaker(new SilentLink(), Duration.ofMillis(10), key -> key, () -> {})) {
            RedisRequest request = Requests.any();
            assertThatThrownBy(breaker.ask(request)::join).hasMessageContaining("no answer within");
            assertThat(breaker.trouble()).isPresent();

            request.answer(null);
            assertThat(breaker.trouble()).isEmpty();
        }
    }

    private static final class SilentLink implements Link {

        @Override
        public CompletableFuture<Void> connect() {
            return new CompletableFuture<>();
        }

        @Override
        public void watch() {}

        @Override
        public void send(RedisRequest request) {}

        @Override
        public Link bulk() {
            return this;
        }

        @Override
        public boolean sendsSet() {
            return true;
        }

        @Override
        public String shardOf(byte[] key) {
            return "";
        }

        @Override
        public void readInfo(BiConsumer<String, String> reader) {}

        @Override
        public CompletableFuture<Boolean> isSteady() {
            return new CompletableFuture<>();
        }

        @Override
        public void close() {}
    }
}
