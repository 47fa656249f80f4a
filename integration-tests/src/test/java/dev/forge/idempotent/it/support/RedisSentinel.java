package dev.forge.idempotent.it.support;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;

import java.util.List;
import java.util.Map;

/** A primary, its replica and a Sentinel. The Sentinel has one password and the others have another. */
public final class RedisSentinel implements ReplicatedRedis {

    private static final String NAME = "main";
    private static final String PASSWORD = "data-secret";

    private volatile RedisAdmin primary = dataNode();
    private volatile RedisAdmin replica = dataNode();
    private final RedisAdmin sentinel = new RedisAdmin(
            RedisAdmin.startProcess("--requirepass", "sentinel-secret", "--sentinel"), "sentinel-secret");

    public RedisSentinel() {
        replica.run("REPLICAOF", primary.server().host(), primary.server().port());
        eventually().until(() -> primary.run("INFO replication").contains("state=online"));
        sentinel.run(
                "SENTINEL MONITOR",
                NAME,
                primary.server().host(),
                primary.server().port(),
                1);
        sentinel.run("SENTINEL SET", NAME, "auth-pass", PASSWORD, "failover-timeout", 2000);
        eventually().until(() -> sentinel.run("INFO sentinel").contains("slaves=1"));
    }

    private static RedisAdmin dataNode() {
        return new RedisAdmin(
                RedisAdmin.startProcess(
                        "--requirepass", PASSWORD, "--masterauth", PASSWORD, "--repl-diskless-sync-delay", "0"),
                PASSWORD);
    }

    @Override
    public Map<String, Object> properties() {
        return Map.of(
                "spring.data.redis.sentinel.master",
                NAME,
                "spring.data.redis.sentinel.nodes",
                sentinel.address(),
                "spring.data.redis.sentinel.password",
                sentinel.password(),
                "spring.data.redis.password",
                PASSWORD);
    }

    @Override
    public RedisAdmin primary() {
        return primary;
    }

    @Override
    public List<RedisAdmin> servers() {
        return List.of(primary, replica);
    }

    public RedisAdmin sentinel() {
        return sentinel;
    }

    @Override
    public RedisAdmin replica() {
        return replica;
    }

    /** Kills the primary once the replica has all that it has. Nothing fails over before {@link #failOver}. */
    public void killPrimary() {
        primary.run("SET replicated yes");
        eventually().until(() -> replica.run("GET replicated").equals("yes"));
        primary.server().stop();
    }

    /** Makes the Sentinel notice soon that the primary is dead. */
    public void failOver() {
        sentinel.run("SENTINEL SET", NAME, "down-after-milliseconds", 500);
    }

    /**
     * Has the Sentinel promote the replica, and returns once it has announced that. The old primary goes on taking writes
     * until {@link #rejoin}, or until the Sentinel demotes it some ten seconds later.
     */
    @Override
    public void plannedFailover() {
        // It refuses until it has seen a healthy replica.
        eventually()
                .ignoreExceptions()
                .until(() -> sentinel.run("SENTINEL FAILOVER", NAME).equals("OK"));
        awaitPromotion();
    }

    /** Kills the primary, whatever the replica has got, and returns once the Sentinel has announced the new one. */
    @Override
    public void unplannedFailover() {
        failOver();
        primary.server().stop();
        awaitPromotion();
        sentinel.run("SENTINEL SET", NAME, "down-after-milliseconds", 30_000);
    }

    @Override
    public void rejoin() {
        replica.server()
                .restart(
                        "--replicaof",
                        primary.server().host(),
                        String.valueOf(primary.server().port()));
        eventually().until(() -> primary.run("INFO replication").contains("state=online"));
    }

    private void awaitPromotion() {
        RedisAdmin promoted = replica;
        eventually().until(() -> sentinel.run("INFO sentinel").contains("address=" + promoted.address()));
        replica = primary;
        primary = promoted;
    }

    @Override
    public void close() {
        List.of(sentinel, replica, primary).forEach(node -> node.server().close());
    }
}
