package dev.forge.idempotent.it.support;

import java.util.List;
import java.util.Map;

/** Servers of which a primary can fail over to its replica. */
public interface ReplicatedRedis extends AutoCloseable {

    Map<String, Object> properties();

    /** Every server that holds data. */
    List<RedisAdmin> servers();

    RedisAdmin primary();

    RedisAdmin replica();

    /** Makes {@link #primary} and {@link #replica} those of the next shard, if there is another. */
    default void nextShard() {}

    /** Promotes the replica beside a primary that lives. */
    void plannedFailover();

    /** Kills the primary and promotes the replica, whatever that has got. */
    void unplannedFailover();

    /** Makes the old primary, dead or alive, a healthy replica, so that another failover can follow. */
    void rejoin();

    @Override
    void close();
}
