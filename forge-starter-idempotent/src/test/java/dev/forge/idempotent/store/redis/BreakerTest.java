package dev.forge.idempotent.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.store.redis.link.RedisRequest;
import dev.forge.idempotent.store.redis.link.Requests;
import java.time.Duration;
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
}
