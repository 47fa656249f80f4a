package dev.forge.idempotent.it.support;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three shards with a replica each. The test decides on each failover, so a starved machine causes none. */
public final class ReplicatedCluster implements ReplicatedRedis {

    private static final String PASSWORD = "data-secret";

    private final RedisCluster cluster = new RedisCluster(ReplicatedCluster::startNode);
    private final List<RedisAdmin> primaries = new ArrayList<>();
    private final List<RedisAdmin> replicas = new ArrayList<>();
    private volatile int shard;

    public ReplicatedCluster() {
        IntStream.range(0, RedisCluster.SHARDS).forEach(i -> {
            primaries.add(cluster.node(i));
            replicas.add(startNode());
        });
        replicas.forEach(replica -> servers()
                .forEach(other -> replica.run(
                        "CLUSTER MEET", other.server().host(), other.server().port())));
        for (int i = 0; i < RedisCluster.SHARDS; i++) {
            RedisAdmin replica = replicas.get(i);
            String id = primaries.get(i).run("CLUSTER MYID");
            // It refuses until it has met that node.
            eventually()
                    .ignoreExceptions()
                    .until(() -> replica.run("CLUSTER REPLICATE", id).equals("OK"));
        }
        replicas.forEach(ReplicatedCluster::awaitSync);
        servers()
                .forEach(node -> eventually()
                        .until(() -> node.run("CLUSTER NODES").split("slave", -1).length > RedisCluster.SHARDS));
    }

    private static RedisAdmin startNode() {
        return new RedisAdmin(
                RedisAdmin.startProcess(("--cluster-enabled yes --cluster-require-full-coverage no"
                                + " --cluster-replica-no-failover yes --cluster-allow-replica-migration no"
                                + " --repl-diskless-sync-delay 0 --requirepass " + PASSWORD + " --masterauth "
                                + PASSWORD)
                        .split(" ", -1)),
                PASSWORD);
    }

    private static void awaitSync(RedisAdmin replica) {
        eventually().until(() -> replica.run("INFO replication").contains("master_link_status:up"));
    }

    @Override
    public Map<String, Object> properties() {
        Map<String, Object> properties = new HashMap<>(cluster.properties());
        properties.put("spring.data.redis.password", PASSWORD);
        return properties;
    }

    @Override
    public List<RedisAdmin> servers() {
        return Stream.concat(primaries.stream(), replicas.stream()).toList();
    }

    @Override
    public RedisAdmin primary() {
        return primaries.get(shard);
    }

    @Override
    public RedisAdmin replica() {
        return replicas.get(shard);
    }

    @Override
    public void nextShard() {
        shard = (shard + 1) % RedisCluster.SHARDS;
    }

    @Override
    public void plannedFailover() {
        // The replica gives up if the primary does not answer within five seconds.
        eventually().pollInterval(Duration.ofMillis(200)).until(() -> {
            boolean promoted = isPromoted();
            if (!promoted) {
                replica().run("CLUSTER FAILOVER");
            }
            return promoted;
        });
        replicas.set(shard, primaries.set(shard, replica()));
    }

    private boolean isPromoted() {
        return replica().run("INFO replication").contains("role:master");
    }

    @Override
    public void unplannedFailover() {
        primary().server().stop();
        promoteReplica();
    }

    /** Does not ask the primary, which may be dead or frozen. */
    public void promoteReplica() {
        replica().run("CLUSTER FAILOVER TAKEOVER");
        replicas.set(shard, primaries.set(shard, replica()));
    }

    @Override
    public void rejoin() {
        replica().server().restart();
        awaitSync(replica());
    }

    @Override
    public void close() {
        servers().forEach(node -> node.server().close());
    }
}
