package dev.forge.benchmarks;

import dev.forge.idempotent.test.RedisServer;
import dev.forge.idempotent.test.server.Machine;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.springframework.context.ConfigurableApplicationContext;

/** First calls on a Cluster of three shards. */
final class Cluster {

    private static final int SHARDS = 3;
    private static final int SLOTS = 16_384;

    private Cluster() {}

    static void run(Bench bench) throws Exception {
        List<RedisServer> servers = new ArrayList<>();
        List<RedisCommands<String, String>> shards = new ArrayList<>();
        try (RedisClient client = RedisClient.create()) {
            int seedPort = 0;
            for (int i = 0; i < SHARDS; i++) {
                RedisServer server = RedisServer.start("--cluster-enabled", "yes");
                int port = bench.across(server.port());
                servers.add(server);
                RedisCommands<String, String> shard = client.connect(RedisURI.create(server.host(), server.port()))
                        .sync();
                shard.configSet("cluster-announce-port", Integer.toString(port));
                seedPort = port;
                shard.clusterSetConfigEpoch(i + 1L);
                shard.clusterAddSlots(IntStream.range(SLOTS * i / SHARDS, SLOTS * (i + 1) / SHARDS)
                        .toArray());
                shards.forEach(other -> other.clusterMeet(server.host(), server.port()));
                shards.add(shard);
            }
            Bench.until(
                    () -> shards.stream().allMatch(shard -> shard.clusterInfo().contains("cluster_state:ok")));
            Map<String, String> seed = Map.of("spring.data.redis.cluster.nodes", Machine.LOOPBACK + ":" + seedPort);
            try (ConfigurableApplicationContext application =
                    bench.start(Bench.GUARD, seed, Orders.class, TwoScripts.class)) {
                new Turns("first calls on a Cluster, 64 threads", "calls/s")
                        .side("ours", () -> turn(bench, shards, application.getBean(Orders.class)::replay))
                        .reference("baseline", () -> turn(bench, shards, application.getBean(TwoScripts.class)::pay))
                        .warmUps(4)
                        .run();
            }
        } finally {
            servers.forEach(RedisServer::close);
        }
    }

    private static double turn(Bench bench, List<RedisCommands<String, String>> shards, Function<Order, Receipt> side)
            throws Exception {
        bench.reset();
        shards.forEach(RedisCommands::flushall);
        Load.Done done = Load.of(64).run(() -> Objects.requireNonNull(side.apply(Order.next())));
        bench.check(done.calls(), 0);
        Bench.expectRecords(shards.stream().mapToLong(RedisCommands::dbsize).sum(), done.calls());
        return done.rate();
    }
}
