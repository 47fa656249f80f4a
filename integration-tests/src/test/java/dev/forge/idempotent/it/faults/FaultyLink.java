package dev.forge.idempotent.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.test.RedisServer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** One instance that reaches its Redis through a proxy and as an ACL user, and another that has a sound link. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class FaultyLink {

    static final String PASSWORD = "open-sesame";
    static final String[] USER = {"--user", "shop", "on", ">" + PASSWORD, "~*", "+@all"};

    RedisAdmin redis;
    TcpProxy proxy;
    Instance one;
    Instance two;
    String key;

    @BeforeAll
    void start() {
        redis = new RedisAdmin(RedisServer.start(USER));
        proxy = new TcpProxy(redis.server().port());
        two = new Instance(Instance.patient().redis(redis.server()));
        one = new Instance(Instance.application()
                .properties(proxy.redisProperties())
                .property("spring.data.redis.username", "shop")
                .property("spring.data.redis.password", PASSWORD));
    }

    @BeforeEach
    void beginInHealth() {
        proxy.heal();
        one.awaitRecovery();
        two.awaitRecovery();
        // After this, a claim and a completion are one command each.
        one.assertGuarded();
        one.outages.set(0);
        one.lostLeases.set(0);
        key = Instance.newKey();
    }

    @AfterAll
    void stop() {
        proxy.heal();
        one.close();
        two.close();
        proxy.close();
        redis.server().close();
    }

    /** On another thread, where the duplicate is no step of the call that this one may be running. */
    void assertRunningForOthers() {
        assertThat(CompletableFuture.supplyAsync(() -> two.payOrFail(key), task -> new Thread(task).start()))
                .failsWithin(Duration.ofMinutes(1))
                .withThrowableThat()
                .withCauseInstanceOf(IdempotentException.InProgress.class);
    }

    void assertKnownToOthers(String receipt) {
        one.awaitRecovery();
        two.awaitRecovery();
        assertThat(two.payOrFail(key)).isEqualTo(receipt);
    }
}
