package dev.forge.idempotent.it.torture;

import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.AppProcess;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.test.RedisServer;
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

    /** Redis lost all its records between these two times. */
    record Wipe(long from, long until) {}

    private final Map<String, Object> database = Database.POSTGRESQL.create();

    final RedisServer redis = RedisServer.start();
    final JdbcTemplate jdbc = Database.jdbc(database);
    final List<AppProcess> everStarted = new CopyOnWriteArrayList<>();
    final Set<Long> killed = ConcurrentHashMap.newKeySet();
    final List<Wipe> wipes = new CopyOnWriteArrayList<>();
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
        instances.forEach(instance -> instance.link.close());
        redis.close();
    }

    /** A place in the fleet, with its own link to Redis. A new process takes it when one ends. */
    final class Instance {

        final TcpProxy link = new TcpProxy(redis.port());
        volatile AppProcess process;
        private volatile int port;

        void start() {
            process = App.of(Shop.class, Shop.Till.class, Witness.class)
                    .with(Feature.MVC, Feature.JDBC)
                    .properties(database)
                    .properties(link.redisProperties())
                    .property("idempotent.lease", Witness.LEASE)
                    .property("idempotent.expire", "1d")
                    .property("idempotent.ledger.initialize-schema", "always")
                    .property("server.tomcat.max-keep-alive-requests", -1)
                    .spawn("-Xmx256m");
            everStarted.add(process);
            port = process.port();
        }

        Client.Reply post(String path, Duration timeout) {
            return Client.post(port, path, timeout);
        }

        boolean says(String question) {
            return post(question, Duration.ofMinutes(1)).text().equals("true");
        }
    }
}
