package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.it.support.RedisSentinel;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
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

    /** The old primary takes writes throughout, and nothing of them reaches the new one. */
    @Test
    void plannedFailoverRunsNothingTwice() {
        try (RedisSentinel redis = new RedisSentinel();
                Instance one = new Instance(Instance.patient().properties(redis.properties()));
                Instance two = new Instance(Instance.patient().properties(redis.properties()))) {
            Map<String, String> receipts = new HashMap<>();
            Runnable pay = () -> receipts.computeIfAbsent(Instance.newKey(), one::payOrFail);
            eventually().until(() -> redis.sentinel().run("CLIENT LIST").split("sub=2", -1).length == 3);
            pay.run();
            long before = two.epoch();

            CompletableFuture<Void> failover =
                    CompletableFuture.runAsync(redis::plannedFailover, task -> new Thread(task).start());
            eventually().pollInterval(Duration.ofMillis(100)).until(() -> {
                pay.run();
                return failover.isDone();
            });
            failover.join();
            eventually().until(() -> two.epoch() > before);
            pay.run();
            eventually()
                    .until(() -> receipts.keySet().stream()
                            .allMatch(key -> two.find(key).isPresent()));

            receipts.forEach((key, receipt) -> assertThat(two.payOrFail(key)).isEqualTo(receipt));
            assertThat(redis.replica().run("INFO replication"))
                    .as("not yet demoted")
                    .contains("role:master");
            assertThat(one.outages).hasValue(0);
            assertThat(two.outages).hasValue(0);
        }
    }

    /** The payments go to the old primary after its replica has left, and before the Sentinel says so. */
    @Test
    void instanceThatStopsInAFailoverHandsItsRecordsToTheNewPrimary() {
        try (RedisSentinel redis = new RedisSentinel();
                Instance staying = new Instance(Instance.patient().properties(redis.properties()))) {
            RedisAdmin promoted = redis.replica();
            Map<String, String> receipts;
            CompletableFuture<Void> failover;
            try (Instance leaving = new Instance(Instance.patient()
                    .properties(redis.properties())
                    .property("idempotent.unconfirmed.shutdown-timeout", "1m"))) {
                leaving.assertGuarded();
                failover = CompletableFuture.runAsync(redis::plannedFailover, task -> new Thread(task).start());
                eventually()
                        .ignoreExceptions()
                        .until(() -> promoted.run("INFO replication").contains("role:master"));
                receipts = leaving.payMany(20);
            }
            failover.join();
            eventually().until(() -> staying.epoch() > 0);

            staying.assertReplayed(receipts);
        }
    }

    @Test
    void failoverThatWentUnheardIsFollowedToo() {
        try (RedisSentinel redis = new RedisSentinel();
                Instance one = new Instance(Instance.patient().properties(redis.properties()))) {
            redis.sentinel().run("ACL SETUSER default -subscribe");
            redis.sentinel().run("CLIENT KILL TYPE pubsub");
            long before = one.epoch();
            redis.plannedFailover();
            redis.sentinel().run("ACL SETUSER default +subscribe");

            eventually().until(() -> one.epoch() > before);
            int writes = redis.replica().calls("set");
            one.assertGuarded();
            assertThat(redis.replica().calls("set"))
                    .as("writes to the old primary")
                    .isEqualTo(writes);
        }
    }
}
