package dev.forge.idempotent.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.RedisSentinel;
import org.junit.jupiter.api.Test;

class SentinelIT {

    @Test
    void failoverKeepsWhatWasDoneBeforeAndDuringIt() {
        try (RedisSentinel redis = new RedisSentinel();
                Instance one = new Instance(Instance.application()
                        .properties(redis.properties())
                        .property("spring.data.redis.database", 2))) {
            String before = one.payOrFail("before");
            redis.killPrimary();
            one.payThroughOutage("during", redis::failOver);

            assertThat(one.payOrFail("before")).isEqualTo(before);
            assertThat(redis.replica().run("INFO")).contains("role:master", "db2:keys=");
        }
    }
}
