package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.it.support.ReplicatedCluster;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One instance runs the payments and is then idle. Their retries come to another, which has had no traffic. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ClusterFailoverIT {

    /** Stands for {@code cluster-node-timeout}, after which the nodes would promote the replica themselves. */
    private static final Duration NODE_TIMEOUT = Duration.ofSeconds(1);

    private ReplicatedCluster cluster;
    private Instance owner;
    private Instance other;

    @BeforeAll
    void start() {
        cluster = new ReplicatedCluster();
        owner = new Instance(Instance.application().properties(cluster.properties()));
        other = new Instance(Instance.application().properties(cluster.properties()));
    }

    @BeforeEach
    void takeASoundShard() {
        cluster.nextShard();
        owner.awaitRecovery();
        other.awaitRecovery();
    }

    @AfterEach
    void mend() {
        cluster.rejoin();
    }

    @AfterAll
    void stop() {
        owner.close();
        other.close();
        cluster.close();
    }

    /** A primary that lives redirects the retries at once, and one that is dead refuses them until the topology is read. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void callsRunOnceThoughAReplicaThatWasBehindTakesOver(boolean primaryLives) {
        RedisAdmin behind = cluster.replica();
        behind.run("CONFIG SET masterauth wrong");
        cluster.primary().run("CLIENT KILL TYPE replica");
        Map<String, String> receipts = owner.payMany(60);
        assertThat(Integer.parseInt(behind.run("DBSIZE")))
                .isLessThan(Integer.parseInt(cluster.primary().run("DBSIZE")));
        if (!primaryLives) {
            cluster.primary().server().stop();
        }

        cluster.promoteReplica();
        behind.run("CONFIG SET masterauth", behind.password());
        if (primaryLives) {
            eventually().until(() -> cluster.replica().run("INFO replication").contains("role:slave"));
        }

        other.assertReplayedOnceAvailable(receipts);
    }

    @Test
    void idleInstanceLeavesAFrozenPrimary() {
        Map<String, String> receipts = owner.payMany(60);
        long before = other.epoch();
        int outages = other.outages.get();
        cluster.primary().server().pause();
        eventually().pollDelay(NODE_TIMEOUT).until(() -> true);

        cluster.promoteReplica();

        eventually().until(() -> other.epoch() > before);
        other.assertReplayed(receipts);
        assertThat(other.outages).hasValue(outages);
    }

    @Test
    void droppedConnectionIsNoLossAndAPlannedFailoverRunsNothingTwice() {
        Map<String, String> receipts = owner.payMany(60);
        long before = other.epoch();
        cluster.primary().run("CLIENT KILL TYPE normal");
        other.assertReplayed(receipts);
        assertThat(other.epoch()).isEqualTo(before);

        cluster.plannedFailover();

        other.assertReplayed(receipts);
        assertThat(other.epoch()).isGreaterThan(before);
    }
}
