package dev.forge.idempotent.it.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.Driver;
import org.junit.jupiter.api.Test;

class RedissonStoreContractIT extends SingleServerContract {

    @Override
    Driver driver() {
        return Driver.REDISSON;
    }

    @Test
    void applicationIsOnThisDriver() {
        assertThat(app.context().getBean("redissonConnectionFactory").getClass().getSimpleName())
                .isEqualTo("RedissonConnectionFactory");
    }
}
