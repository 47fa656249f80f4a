package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.test.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What is written back to one Redis, what is not, and what an instance that stops does with its records. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
class RecoveryIT {

    private RedisAdmin redis;
    private Instance one;

    @BeforeAll
    void start() {
        redis = new RedisAdmin(RedisServer.start());
        one = new Instance(application()
                .with(Feature.MVC, Feature.ACTUATOR)
                .property("management.endpoint.health.show-details", "always"));
    }

    private App.Builder application() {
        return Instance.patient().redis(redis.server()).property("idempotent.upgrade.enabled", false);
    }

    @BeforeEach
    void beginInHealth() {
        one.awaitRecovery();
    }

    @AfterAll
    void stop() {
        one.close();
        redis.server().close();
    }

    @Test
    void spentTokenIsRefusedThoughItsInstanceHasGoneAndRedisRestartsEmpty() {
        IdempotentTokenService tokens = one.app.bean(IdempotentTokenService.class);
        List<String> spent = Stream.generate(tokens::issue).limit(20).toList();
        String spentHere = tokens.issue();
        tokens.consume(spentHere);
        try (Instance leaving = new Instance(application())) {
            spent.forEach(leaving.app.bean(IdempotentTokenService.class)::consume);
        }
        long before = one.epoch();

        redis.server().restart();
        eventually().until(() -> one.epoch() > before);
        one.awaitRecovery();

        assertThat(spent)
                .allSatisfy(token -> assertThatThrownBy(() -> tokens.consume(token))
                        .isInstanceOf(IdempotentException.TokenInvalid.class));
        assertThatThrownBy(() -> tokens.consume(spentHere)).isInstanceOf(IdempotentException.Duplicate.class);
    }

    @Test
    void firstCallWaitsForTheOthersThoughTheRestartedRedisTookNoWritesForLong() {
        try (Instance idle = new Instance(application())) {
            redis.server().restart("--maxmemory", "1");
            eventually().during(Duration.ofMillis(300)).until(() -> idle.epoch() > 0);
            long noticed = idle.epoch();

            redis.run("CONFIG SET maxmemory 0");

            idle.payAfter(Instance.newKey(), () -> assertThat(idle.epoch()).isGreaterThan(noticed));
        } finally {
            redis.run("CONFIG SET maxmemory 0");
        }
    }

    /** Without {@code INFO}, a new connection counts as a loss and has the records written back. */
    @Test
    void forgottenRecordDoesNotReplaceTheNextRunWhenItsInstanceReconnects() {
        redis.run("ACL SETUSER blind on >secret ~* +@all -info");
        try (TcpProxy proxy = new TcpProxy(redis.server().port());
                Instance first = new Instance(application()
                        .properties(proxy.redisProperties())
                        .property("spring.data.redis.username", "blind")
                        .property("spring.data.redis.password", "secret"))) {
            String key = Instance.newKey();
            first.payOrFail(key);
            long before = first.epoch();
            one.app.bean(IdempotentTemplate.class).forget(Instance.PAY, key);

            String again = one.payments.payOrFail(key, () -> {
                proxy.cut();
                // A first call waits for the grace period, and so for the write-back.
                first.assertGuarded();
                return Instance.receipt();
            });

            assertThat(first.epoch()).isGreaterThan(before);
            assertThat(first.payOrFail(key)).isEqualTo(again);
            assertThat(one.payOrFail(key)).isEqualTo(again);
        }
    }

    @Test
    void flushedAndEvictedRecordsStillStopTheirDuplicatesAndAreReported(CapturedOutput output) {
        Map<String, String> flushed = one.payMany(200);
        redis.run("FLUSHALL");
        one.assertReplayed(flushed);
        assertThat(output).contains("had lost the record of key");
        assertThat(meter("records.lost")).isGreaterThanOrEqualTo(200);

        Map<String, String> evicted = one.payMany(200);
        redis.run("CONFIG SET maxmemory-policy volatile-lru");
        try {
            eventually().until(() -> meter("store.evicting") == 1);
            redis.run("CONFIG SET maxmemory 1");
            eventually().until(() -> redis.run("DBSIZE").equals("0"));
            redis.run("CONFIG SET maxmemory 0");
            one.assertReplayed(evicted);

            eventually().until(() -> meter("store.evictions") >= 200);
            assertThat(output).contains("Redis has maxmemory-policy volatile-lru", "Redis has evicted");
            assertThat(one.app.http().get("/actuator/health").send().text())
                    .contains("\"evictionPolicy\":\"volatile-lru\"")
                    .containsPattern("\"evictedKeys\":[1-9]")
                    .containsPattern("\"lostRecords\":[1-9]");
        } finally {
            redis.run("CONFIG SET maxmemory 0");
            redis.run("CONFIG SET maxmemory-policy noeviction");
        }
    }

    private double meter(String name) {
        return one.app
                .bean(MeterRegistry.class)
                .get("idempotent." + name)
                .meter()
                .measure()
                .iterator()
                .next()
                .getValue();
    }

    @Test
    void instanceThatStopsWhileRedisIsDownWaitsToWriteItsRecordsBack(CapturedOutput output) {
        Instance leaving = new Instance(application().property("idempotent.unconfirmed.shutdown-timeout", "1m"));
        Map<String, String> receipts = leaving.payMany(100);
        redis.server().stop();

        CompletableFuture<Void> stopped = CompletableFuture.runAsync(leaving::close, task -> new Thread(task).start());
        try {
            eventually().until(() -> stopped.isDone() || output.getAll().contains("may lack 100 records"));
        } finally {
            redis.server().restart();
            stopped.join();
        }

        one.assertReplayedOnceAvailable(receipts);
        assertThat(output).doesNotContain("could not be handed over");
    }

    @Test
    void instanceThatCannotHandItsRecordsOverSaysHowMany(CapturedOutput output) {
        try (TcpProxy proxy = new TcpProxy(redis.server().port());
                Instance leaving = new Instance(application()
                        .properties(proxy.redisProperties())
                        .property("idempotent.unconfirmed.shutdown-timeout", "200ms"))) {
            leaving.payMany(30);
            proxy.refuse();
            leaving.pay(Instance.newKey());
            int from = output.length();

            leaving.app.context().stop();

            eventually()
                    .during(Duration.ofMillis(300))
                    .until(() -> leaving.engine.outage().isPresent());
            assertThat(output.getAll().substring(from))
                    .contains("31 calls could not be handed over")
                    .doesNotContain("is back");
        }
    }
}
