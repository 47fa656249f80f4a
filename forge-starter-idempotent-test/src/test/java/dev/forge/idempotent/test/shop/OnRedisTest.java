package dev.forge.idempotent.test.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.test.AutoConfigureRedisServer;
import dev.forge.idempotent.test.RedisServer;
import dev.forge.idempotent.test.server.Machine;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.data.redis.core.StringRedisTemplate;

@SpringBootTest(
        properties = {
            "spring.data.redis.password=of-production",
            "spring.data.redis.ssl.enabled=true",
            "idempotent.redis.timeout=10s"
        })
@AutoConfigureRedisServer
class OnRedisTest {

    @BeforeAll
    static void needsRedis() {
        if (!RedisServer.isAvailable()) {
            throw Machine.missing("redis-server");
        }
    }

    @Test
    void recordsGoToTheTestsOwnServer(@Autowired Payments payments, @Autowired StringRedisTemplate redis) {
        payments.charge("A-1");
        // The marker of the stored format lives for two minutes.
        assertThat(redis.keys("idempotent:*"))
                .filteredOn(key -> redis.getExpire(key, TimeUnit.MINUTES) > 2)
                .hasSize(1);
    }
}
