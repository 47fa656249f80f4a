package dev.forge.idempotent.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.RedisCluster;
import dev.forge.idempotent.it.support.RedisSentinel;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** An application with no connection factory reaches each topology. {@link ConnectionIT} has the single server. */
class PropertiesAloneIT {

    @Test
    void sentinel() throws Exception {
        try (RedisSentinel sentinel = new RedisSentinel()) {
            assertGuarded(sentinel.properties());
        }
    }

    @Test
    void cluster() throws Exception {
        try (RedisCluster cluster = new RedisCluster()) {
            assertGuarded(cluster.properties());
        }
    }

    private static void assertGuarded(Map<String, Object> properties) {
        try (Instance one = new Instance(Instance.patient(false).properties(properties))) {
            assertThat(one.app.context().getBeanNamesForType(RedisConnectionFactory.class))
                    .isEmpty();
            one.assertGuarded();
        }
    }
}
