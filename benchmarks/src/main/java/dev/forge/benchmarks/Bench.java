package dev.forge.benchmarks;

import dev.forge.idempotent.test.RedisServer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.connection.RedisServerCommands;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The Redis that all sides share, and the applications that use it. */
final class Bench implements AutoCloseable {

    /** The auto-configurations of every application here, as patterns. */
    static final String BASE =
            "org.springframework.boot.autoconfigure.*|.*\\.data\\.redis\\.autoconfigure\\.DataRedis(Reactive)?AutoConfiguration|.*\\.jackson\\..*";

    static final String GUARD = BASE + "|dev.forge.*";

    /** Runs of a guarded method, which each side's check compares with its calls. */
    final Executions executions = new Executions();

    final RedisServer redis = RedisServer.start();
    final ConfigurableApplicationContext guarded = start(GUARD, Map.of(), Orders.class, TwoScripts.class);
    final Orders orders = guarded.getBean(Orders.class);
    final TwoScripts baseline = guarded.getBean(TwoScripts.class);
    final List<Library> libraries = new ArrayList<>();

    @EnableAutoConfiguration
    static class AutoConfigured {}

    Bench() {
        ServiceLoader.load(Library.class).forEach(libraries::add);
        libraries.forEach(library -> library.start(this));
        System.out.printf(
                "Java %s, %d cores, Redis %s%n",
                Runtime.version(), Runtime.getRuntime().availableProcessors(), info("server", "redis_version"));
    }

    /** Starts an application with the auto-configurations whose names match, and no others. */
    ConfigurableApplicationContext start(String wanted, Map<String, ?> properties, Class<?>... sources) {
        Map<String, Object> all = new HashMap<>(redis.properties());
        all.put(
                "spring.autoconfigure.exclude",
                ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                        .filter(name -> !name.matches(wanted))
                        .collect(Collectors.joining(",")));
        all.put("spring.main.web-application-type", "none");
        all.putAll(properties);
        return new SpringApplicationBuilder(sources)
                .sources(AutoConfigured.class)
                .properties(all)
                .initializers(context -> context.getBeanFactory().registerSingleton("executions", executions))
                .run();
    }

    /** Empties Redis and the count of executions. */
    void reset() {
        executions.take();
        redis(server -> {
            server.flushAll(RedisServerCommands.FlushOption.SYNC);
            return true;
        });
    }

    /** Fails the run unless the method ran, and Redis has records, exactly as often as they should. */
    void check(long expectedRuns, long expectedRecords) {
        expect("executions", executions.take(), expectedRuns);
        expect("records", records(), expectedRecords);
    }

    long records() {
        return redis(server -> Objects.requireNonNull(server.dbSize()));
    }

    static void expect(String what, Object actual, Object expected) {
        if (!actual.equals(expected)) {
            throw new IllegalStateException("Expected " + expected + " " + what + ", not " + actual);
        }
    }

    static void until(BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(2);
        while (!condition.getAsBoolean()) {
            expect("for having time left", System.nanoTime() - deadline < 0, true);
            Thread.sleep(2);
        }
    }

    double redisCpuSeconds() {
        return Double.parseDouble(info("cpu", "used_cpu_user")) + Double.parseDouble(info("cpu", "used_cpu_sys"));
    }

    String info(String section, String name) {
        Properties info = redis(server -> Objects.requireNonNull(server.info(section)));
        return info.getProperty(name);
    }

    private <T> T redis(Function<RedisServerCommands, T> command) {
        return Objects.requireNonNull(guarded.getBean(StringRedisTemplate.class)
                .execute((RedisCallback<T>) connection -> command.apply(connection.serverCommands())));
    }

    @Override
    public void close() {
        libraries.forEach(Library::close);
        guarded.close();
        redis.close();
    }
}
