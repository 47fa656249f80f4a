package dev.forge.idempotent.it.support;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three shards without replicas. Each serves on while another is down. */
public final class RedisCluster implements AutoCloseable {

    static final int SHARDS = 3;
    private static final int SLOTS = 16_384;

    private final List<RedisAdmin> nodes = new ArrayList<>();

    private final Supplier<RedisAdmin> newNode;

    public RedisCluster() {
        this(() -> new RedisAdmin(
                RedisAdmin.startProcess("--cluster-enabled", "yes", "--cluster-require-full-coverage", "no")));
    }

    RedisCluster(Supplier<RedisAdmin> newNode) {
        this.newNode = newNode;
        for (int i = 0; i < SHARDS; i++) {
            RedisAdmin node = newNode.get();
            node.run("CLUSTER SET-CONFIG-EPOCH", i + 1);
            node.run(
                    "CLUSTER ADDSLOTS",
                    IntStream.range(SLOTS * i / SHARDS, SLOTS * (i + 1) / SHARDS)
                            .boxed()
                            .toArray());
            join(node);
        }
        awaitWhole();
    }

    private void join(RedisAdmin node) {
        nodes.forEach(other ->
                node.run("CLUSTER MEET", other.server().host(), other.server().port()));
        nodes.add(node);
    }

    public void addEmptyNode() {
        join(newNode.get());
        awaitWhole();
    }

    public void awaitWhole() {
        nodes.forEach(node -> eventually()
                .untilAsserted(() -> assertThat(node.run("CLUSTER INFO"))
                        .contains("cluster_state:ok", "cluster_slots_ok:" + SLOTS)));
    }

    /** The first has the lowest slots. */
    public RedisAdmin node(int index) {
        return nodes.get(index);
    }

    public Map<String, Object> properties() {
        return Map.of(
                "spring.data.redis.cluster.nodes",
                nodes.stream().map(RedisAdmin::address).collect(Collectors.joining(",")));
    }

    /** Moves a slot as resharding does, a few keys at a time. */
    public void move(int slot, RedisAdmin from, RedisAdmin to) {
        String target = to.run("CLUSTER MYID");
        to.run("CLUSTER SETSLOT", slot, "IMPORTING", from.run("CLUSTER MYID"));
        from.run("CLUSTER SETSLOT", slot, "MIGRATING", target);
        Supplier<List<String>> next = () -> from.list("CLUSTER GETKEYSINSLOT", slot, 20);
        for (List<String> keys = next.get(); !keys.isEmpty(); keys = next.get()) {
            Stream<Object> head = Stream.of(to.server().host(), to.server().port(), "", 0, 60_000, "KEYS");
            from.run("MIGRATE", Stream.concat(head, keys.stream()).toArray());
        }
        Stream.concat(Stream.of(to, from), nodes.stream())
                .distinct()
                .forEach(node -> node.run("CLUSTER SETSLOT", slot, "NODE", target));
    }

    @Override
    public void close() {
        nodes.forEach(node -> node.server().close());
    }
}
