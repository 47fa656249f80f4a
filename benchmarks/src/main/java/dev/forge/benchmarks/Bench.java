package dev.forge.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.test.RedisServer;
import io.lettuce.core.FlushMode;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;

/** The Redis that all sides share, and the applications that use it. */
final class Bench implements AutoCloseable {

    /** The auto-configurations of every application here, as patterns. */
    static final String BASE =
            "org.springframework.boot.autoconfigure.*|.*\\.data\\.redis\\.autoconfigure\\.DataRedis(Reactive)?AutoConfiguration|.*\\.jackson\\..*";

    static final String GUARD = BASE + "|dev.forge.*";

    /** Runs of a guarded method, which each side's check compares with its calls. */
    final Executions executions = new Executions();

    /** How long each reply of Redis is held back, as by a network. With none, Redis is on the same host. */
    static final Duration DELAY = Duration.ofNanos(1000 * Long.getLong("delay", 500));

    final RedisServer redis = RedisServer.start();
    private final List<DistantRedis> proxies = new ArrayList<>();
    private final List<ConfigurableApplicationContext> applications = new ArrayList<>();
    private final int port = across(redis.port());
    private final RedisClient direct = RedisClient.create(RedisURI.create(redis.host(), redis.port()));
    private final RedisCommands<String, String> admin = direct.connect().sync();

    /** On Spring MVC, with no setting of the starter's. */
    final ConfigurableApplicationContext guarded = Endpoints.start(this, GUARD, false, Map.of(), Forms.class);

    final Orders orders = guarded.getBean(Orders.class);
    final TwoScripts baseline = guarded.getBean(TwoScripts.class);
    final OneCommand oneCommand = guarded.getBean(OneCommand.class);
    final List<Library> libraries = new ArrayList<>();

    @EnableAutoConfiguration
    static class AutoConfigured {}

    Bench() {
        ServiceLoader.load(Library.class).forEach(libraries::add);
        libraries.forEach(library -> library.start(this));
        System.out.printf(
                "Java %s, %d cores, Redis %s, replies held for %d µs%n",
                Runtime.version(),
                Runtime.getRuntime().availableProcessors(),
                info("server", "redis_version"),
                DELAY.toNanos() / 1000);
    }

    /** The port at which applications reach a server. */
    int across(int server) {
        if (DELAY.isZero()) {
            return server;
        }
        try {
            DistantRedis proxy = new DistantRedis(server, DELAY);
            proxies.add(proxy);
            return proxy.port();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts an application with the auto-configurations whose names match, and no others. */
    ConfigurableApplicationContext start(String wanted, Map<String, ?> properties, Class<?>... sources) {
        Map<String, Object> all = new HashMap<>(redis.properties());
        all.put(
                "spring.autoconfigure.exclude",
                ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                        .filter(name -> !name.matches(wanted))
                        .collect(Collectors.joining(",")));
        all.put("spring.data.redis.port", port);
        all.put("spring.main.web-application-type", "none");
        all.putAll(properties);
        ConfigurableApplicationContext application = new SpringApplicationBuilder(sources)
                .sources(AutoConfigured.class)
                .properties(all)
                .environment(overriding(properties))
                .initializers(context -> context.getBeanFactory().registerSingleton("executions", executions))
                .run();
        applications.add(application);
        return application;
    }

    /** How many commands on keys the work sends. Those that a script makes do not count. */
    long commandsOf(Load.Step work) throws Exception {
        try (Socket monitor = new Socket(redis.host(), redis.port())) {
            monitor.getOutputStream().write("MONITOR\r\n".getBytes(UTF_8));
            BufferedReader lines = new BufferedReader(new InputStreamReader(monitor.getInputStream(), UTF_8));
            expect("from Redis", lines.readLine(), "+OK");
            work.run();
            admin.echo("end of the work");
            return lines.lines()
                    .takeWhile(line -> !line.contains("end of the work"))
                    .filter(line -> line.contains("\"idempotent:") && !line.contains(" lua] "))
                    .count();
        }
    }

    /** What a suite asks for outranks application.properties. */
    private static StandardEnvironment overriding(Map<String, ?> properties) {
        StandardEnvironment environment = new StandardEnvironment();
        environment.getPropertySources().addFirst(new MapPropertySource("suite", new HashMap<>(properties)));
        return environment;
    }

    /** Empties Redis and the count of executions. */
    void reset() {
        settle();
        executions.take();
        admin.flushall(FlushMode.SYNC);
    }

    /** Callers do not wait for their completions, so those of a turn's last calls are still on their way. */
    void settle() {
        applications.removeIf(application -> !application.isActive());
        applications.forEach(application -> application
                .getBeanProvider(Engine.class)
                .ifAvailable(engine -> {
                    if (engine.outage().isEmpty()) {
                        expect("unconfirmed", engine.drain(Duration.ofSeconds(5), Duration.ofSeconds(5)), 0);
                    }
                }));
    }

    /** Fails the run unless the method ran, and Redis has records, exactly as often as they should. */
    void check(long expectedRuns, long expectedRecords) {
        settle();
        expect("executions", executions.take(), expectedRuns);
        expectRecords(records(), expectedRecords);
    }

    /** There can be one more, since the starter puts its marker of the first start back twice a minute. */
    static void expectRecords(long actual, long expected) {
        expect("records", actual == expected + 1 ? expected : actual, expected);
    }

    long records() {
        return admin.dbsize();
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
        return admin.info(section)
                .lines()
                .filter(line -> line.startsWith(name + ":"))
                .findFirst()
                .orElseThrow()
                .substring(name.length() + 1);
    }

    @Override
    public void close() throws IOException {
        libraries.forEach(Library::close);
        guarded.close();
        direct.close();
        for (DistantRedis proxy : proxies) {
            proxy.close();
        }
        redis.close();
    }
}
