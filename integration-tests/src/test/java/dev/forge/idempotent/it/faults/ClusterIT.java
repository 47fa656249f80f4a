package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.it.support.Driver;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.it.support.RedisCluster;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoreUnavailableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ClusterIT {

    private RedisCluster cluster;

    @BeforeAll
    void start() {
        cluster = new RedisCluster();
    }

    @AfterAll
    void stop() {
        if (cluster != null) {
            cluster.close();
        }
    }

    @Test
    void deadShardIsAnOutageForItsOwnKeysAlone() {
        RedisAdmin doomed = cluster.node(2);
        List<Instance> instances = Stream.of(Driver.values())
                .map(driver -> new Instance(driver.in(Instance.application()).properties(cluster.properties())))
                .toList();
        try {
            Map<String, String> alive = new HashMap<>();
            List<String> lost = new ArrayList<>();
            // It is gone by the outage, in which it would answer from what it remembers.
            try (Instance first = new Instance(Instance.patient().properties(cluster.properties()))) {
                first.assertGuarded();
                for (int i = 0; i < 30; i++) {
                    int before = doomed.calls("set");
                    String receipt = first.payOrFail("order-" + i);
                    if (doomed.calls("set") > before) {
                        lost.add("order-" + i);
                    } else {
                        alive.put("order-" + i, receipt);
                    }
                }
            }
            assertThat(lost).hasSizeBetween(2, 28);
            long epoch = instances.get(0).epoch();
            doomed.server().stop();

            for (Instance instance : instances) {
                lost.forEach(key -> Instance.assertUnavailable(() -> instance.payOrFail(key)));
                alive.forEach(
                        (key, receipt) -> assertThat(instance.payOrFail(key)).isEqualTo(receipt));
            }
            String meanwhile = instances.get(0).pay(lost.get(0));

            doomed.server().restart();
            instances.forEach(Instance::awaitRecovery);
            assertThat(instances.get(0).epoch()).isGreaterThan(epoch);
            instances.forEach(
                    instance -> assertThat(instance.payOrFail(lost.get(0))).isEqualTo(meanwhile));
        } finally {
            instances.forEach(Instance::close);
            doomed.server().restart();
            cluster.awaitWhole();
        }
    }

    /** A full memory stands for all that keeps a new server from taking writes, and ends when the test says. */
    @Test
    void gracePeriodBeginsAgainWhenARestartedShardTakesWrites() {
        RedisAdmin restarted = cluster.node(1);
        List<Instance> idle = Stream.of(Driver.values())
                .map(driver -> new Instance(driver.in(Instance.patient()).properties(cluster.properties())))
                .toList();
        try {
            restarted.server().restart("--maxmemory", "1");
            cluster.awaitWhole();
            idle.forEach(instance -> eventually().until(() -> instance.epoch() > 0));
            List<Long> settled = new ArrayList<>();
            eventually().during(Duration.ofSeconds(1)).until(() -> {
                List<Long> before = List.copyOf(settled);
                settled.clear();
                idle.forEach(instance -> settled.add(instance.epoch()));
                return settled.equals(before);
            });

            restarted.run("CONFIG SET maxmemory 0");

            for (Instance instance : idle) {
                eventually().until(() -> instance.epoch() > settled.get(idle.indexOf(instance)));
            }
        } finally {
            restarted.run("CONFIG SET maxmemory 0");
            idle.forEach(Instance::close);
        }
    }

    @Test
    void restartIsNoticedBesideADeadShardAndAPrimaryWithNoSlots() {
        try (RedisCluster growing = new RedisCluster()) {
            growing.addEmptyNode();
            List<Instance> idle = Stream.of(Driver.values())
                    .map(driver -> new Instance(driver.in(Instance.patient()).properties(growing.properties())))
                    .toList();
            try {
                growing.node(2).server().stop();
                growing.node(1).server().restart();

                idle.forEach(instance -> eventually().until(() -> instance.epoch() > 0));
            } finally {
                idle.forEach(Instance::close);
            }
        }
    }

    @Test
    void shardThatRefusesConnectionsIsNotWaitedFor() {
        RedisAdmin doomed = cluster.node(0);
        try (Instance one = new Instance(
                Instance.patient().properties(cluster.properties()).property("idempotent.key-prefix", "{b}:"))) {
            one.assertGuarded();
            doomed.server().stop();
            try {
                assertThatThrownBy(() -> one.app
                                .bean(RecordStore.class)
                                .read(new Digest(1, 2))
                                .join())
                        .hasCauseInstanceOf(StoreUnavailableException.class)
                        .hasMessageNotContaining("no answer within");
            } finally {
                doomed.server().restart();
                cluster.awaitWhole();
            }
        }
    }

    @Test
    void slotThatMovesUnderLoadLosesNoRecordAndIsNoOutage() {
        // The braces put every key in one slot, which the first node has.
        int slot = Integer.parseInt(cluster.node(0).run("CLUSTER KEYSLOT {b}"));
        Map<String, String> receipts = new ConcurrentHashMap<>();
        AtomicBoolean moving = new AtomicBoolean(true);
        try (Instance one = new Instance(
                Instance.patient().properties(cluster.properties()).property("idempotent.key-prefix", "{b}:"))) {
            Runnable client = () -> {
                while (moving.get()) {
                    String key = Instance.newKey();
                    receipts.put(key, one.payOrFail(key));
                    assertThat(one.payOrFail(key)).isEqualTo(receipts.get(key));
                }
            };
            List<CompletableFuture<Void>> clients = Stream.generate(
                            () -> CompletableFuture.runAsync(client, task -> new Thread(task).start()))
                    .limit(2)
                    .toList();
            try {
                for (int i = 0; i < 4; i++) {
                    int wanted = receipts.size() + 20;
                    eventually()
                            .until(() ->
                                    receipts.size() > wanted || clients.stream().anyMatch(CompletableFuture::isDone));
                    cluster.move(slot, cluster.node(i % 2), cluster.node((i + 1) % 2));
                }
            } finally {
                moving.set(false);
                clients.forEach(CompletableFuture::join);
            }

            receipts.forEach((key, receipt) -> assertThat(one.payOrFail(key)).isEqualTo(receipt));
            assertThat(one.outages).hasValue(0);
        }
    }
}
