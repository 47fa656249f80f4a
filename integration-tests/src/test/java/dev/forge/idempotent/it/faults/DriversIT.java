package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.Driver;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.test.RedisServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class DriversIT {

    @ParameterizedTest
    @EnumSource(names = {"JEDIS", "REDISSON"})
    void applicationGetsThroughAFullRedisAndAStoppedOne(Driver driver, CapturedOutput output) {
        try (RedisServer redis = RedisServer.start();
                Instance one = new Instance(driver.in(Instance.application()).redis(redis))) {
            one.assertGuarded();
            RedisAdmin admin = new RedisAdmin(redis);
            admin.run("CONFIG SET maxmemory 1");
            one.payThroughOutage(Instance.newKey(), () -> admin.run("CONFIG SET maxmemory 0"));

            String key = Instance.newKey();
            String receipt = one.payAfter(key, redis::stop);
            one.payThroughOutage(Instance.newKey(), redis::restart);
            assertThat(one.payOrFail(key)).isEqualTo(receipt);
        }
        assertThat(output.getAll().lines().filter(line -> line.contains("idempotency store")))
                .anyMatch(line -> line.contains("OOM"))
                .noneMatch(line -> line.contains("params") || line.contains(Instance.PAYLOAD));
    }

    @Test
    void connectionThatTheServerClosedIsNoOutageAndNoLoss() {
        for (Driver driver : Driver.values()) {
            try (RedisServer redis = RedisServer.start();
                    Instance one = new Instance(driver.in(Instance.patient()).redis(redis))) {
                one.assertGuarded();
                new RedisAdmin(redis).run("CLIENT KILL TYPE normal");

                one.assertGuarded();
                assertThat(one.epoch()).as("the epoch on %s", driver).isZero();
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void epochGrowsWithARestartAndNotWithCommands(Driver driver) {
        try (RedisServer redis = RedisServer.start();
                Instance one = new Instance(driver.in(Instance.patient()).redis(redis))) {
            long before = one.epoch();
            one.assertGuarded();
            assertThat(one.epoch()).isEqualTo(before);

            redis.restart();
            eventually().ignoreExceptions().until(() -> one.find("none").isEmpty());
            if (driver == Driver.REDISSON) {
                // It reconnects in silence, so only the next look at the replication id tells.
                eventually().until(() -> one.epoch() > before);
            }
            assertThat(one.epoch()).isGreaterThan(before);
        }
    }
}
