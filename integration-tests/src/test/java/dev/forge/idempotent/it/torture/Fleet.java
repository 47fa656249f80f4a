package dev.forge.idempotent.it.torture;

import static java.util.stream.Collectors.toMap;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.AppProcess;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.RedisSentinel;
import dev.forge.idempotent.it.support.ReplicatedCluster;
import dev.forge.idempotent.it.support.ReplicatedRedis;
import dev.forge.idempotent.it.support.TcpProxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.JdbcTemplate;

/** Three application processes, their Redis and their database, and what has been done to them. */
final class Fleet implements AutoCloseable {

    static final int SIZE = 3;

    /** Redis lost records between these two times. */
    record Loss(long from, long until) {}

    private final Map<String, Object> database = Database.POSTGRESQL.create();

    final ReplicatedRedis redis = TortureIT.CLUSTER ? new ReplicatedCluster() : new RedisSentinel();
    final JdbcTemplate jdbc = Database.jdbc(database);
    final List<AppProcess> everStarted = new CopyOnWriteArrayList<>();
    final Set<Long> killed = ConcurrentHashMap.newKeySet();
    final Map<Long, Long> endedAt = new ConcurrentHashMap<>();
    final List<Loss> losses = new CopyOnWriteArrayList<>();

    /** The statuses that clients got in place of a statement. */
    final List<Integer> unserved = new CopyOnWriteArrayList<>();

    final List<Instance> instances;

    Fleet() {
        jdbc.execute(Shop.TABLE);
        instances = IntStream.range(0, SIZE).mapToObj(n -> new Instance()).toList();
        instances.parallelStream().forEach(Instance::start);
        awaitProtection();
    }

    static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(2))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .until(condition);
    }

    void awaitProtection() {
        instances.forEach(instance -> until(() -> instance.says("/is-protected")));
    }

    @Override
    public void close() {
        everStarted.forEach(AppProcess::close);
        instances.forEach(instance -> instance.links.values().forEach(TcpProxy::close));
        redis.close();
    }

    /** A place in the fleet, with its own link to each Redis. A new process takes it when one ends. */
    final class Instance {

        private final Map<Integer, TcpProxy> links =
                redis.servers().stream().map(node -> node.server().port()).collect(toMap(port -> port, TcpProxy::new));

        volatile AppProcess process;
        private volatile int port;

        void start() {
            App.Builder shop = App.of(Shop.class, Shop.Till.class, Statements.class, Witness.class, Detours.class);
            links.forEach((server, link) -> shop.property(Detours.PROPERTY + server, link.port()));
            process = shop.with(Feature.MVC, Feature.JDBC)
                    .properties(database)
                    .properties(redis.properties())
                    .property("idempotent.lease", Witness.LEASE)
                    .property("idempotent.expire", "1d")
                    .property("idempotent.unconfirmed.shutdown-timeout", "20s")
                    .property("idempotent.ledger.initialize-schema", "always")
                    .property("server.tomcat.max-keep-alive-requests", -1)
                    .spawn("-Xmx512m");
            everStarted.add(process);
            port = process.port();
        }

        /** Its link to the primary. */
        TcpProxy link() {
            return links.get(redis.primary().server().port());
        }

        /** Starts the next process, when this one has ended. */
        void replace() {
            endedAt.put(process.pid(), System.currentTimeMillis());
            start();
        }

        void restart() {
            process.terminate();
            process.awaitExit();
            replace();
        }

        Client.Reply post(String path, Duration timeout) {
            return Client.post(port, path, timeout);
        }

        boolean says(String question) {
            return post(question, Duration.ofMinutes(1)).text().equals("true");
        }
    }
}
