package dev.forge.idempotent.it.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.Driver;
import org.junit.jupiter.api.Test;

class JedisStoreContractIT extends SingleServerContract {

    @Override
    Driver driver() {
        return Driver.JEDIS;
    }

    @Test
    void applicationIsOnThisDriver() {
        assertThat(app.context().getBean("redisConnectionFactory").getClass().getSimpleName())
                .isEqualTo("JedisConnectionFactory");
    }
}
