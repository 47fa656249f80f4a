package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.it.support.RedisSentinel;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Redis loses records of calls that one instance has just run. Their duplicates come to it and to another. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LostRecordsIT {

    private static final int PAYMENTS = 40;

    private RedisSentinel redis;
    private Instance owner;
    private Instance other;

    @BeforeAll
    void start() {
        redis = new RedisSentinel();
        owner = new Instance(Instance.application().properties(redis.properties()));
        other = new Instance(Instance.application().properties(redis.properties()));
    }

    @BeforeEach
    void beginInHealth() {
        owner.awaitRecovery();
        other.awaitRecovery();
    }

    @AfterAll
    void stop() {
        owner.close();
        other.close();
        redis.close();
    }

    @Test
    void callsRunOnceThoughRedisRestartsEmpty() {
        Map<String, String> receipts = owner.payMany(PAYMENTS);
        String forgotten = Instance.newKey();
        owner.payOrFail(forgotten);
        owner.app.bean(IdempotentTemplate.class).forget(Instance.PAY, forgotten);

        redis.primary().server().stop();
        owner.assertReplayed(receipts);
        redis.primary().server().restart();
        owner.assertReplayed(receipts);

        assertWrittenBack(receipts);
        assertThat(other.find(forgotten)).isEmpty();
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void instanceWithoutTrafficNoticesARestart(CapturedOutput output) {
        Map<String, String> receipts = owner.payMany(PAYMENTS);
        int logged = output.length();
        redis.primary().server().restart();

        assertWrittenBack(receipts);
        eventually()
                .untilAsserted(() -> assertThat(output.getAll().substring(logged))
                        .contains("may have restarted or failed over", "last 30 seconds"));
    }

    @Test
    void callsRunOnceThoughTheNewPrimaryWasBehind() {
        RedisAdmin behind = redis.replica();
        eventually().until(() -> behind.run("INFO replication").contains("master_link_status:up"));
        behind.server().pause();
        redis.primary().run("CLIENT KILL TYPE replica");
        redis.primary().run("SET unreplicated yes");
        Map<String, String> receipts = owner.payMany(PAYMENTS);
        redis.primary().server().stop();
        behind.server().resume();
        redis.unplannedFailover();

        assertThat(behind.run("EXISTS unreplicated")).isEqualTo("0");
        assertWrittenBack(receipts);
        owner.assertReplayed(receipts);
    }

    @Test
    void keyThatAnotherInstanceForgetsRunsAgainWhileRedisIsHealthy() {
        String key = Instance.newKey();
        String first = owner.payOrFail(key);
        other.app.bean(IdempotentTemplate.class).forget(Instance.PAY, key);

        assertThat(owner.payOrFail(key)).isNotEqualTo(first);
    }

    /** It does not race the write-back, which a starved machine could hold up past the grace period. */
    private void assertWrittenBack(Map<String, String> receipts) {
        eventually()
                .ignoreExceptions()
                .until(() -> receipts.keySet().stream()
                        .allMatch(key -> other.find(key).isPresent()));
        other.awaitRecovery();
        other.assertReplayed(receipts);
    }
}
