package dev.forge.idempotent.it.twin;

import static java.util.stream.Collectors.joining;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.support.TimeSource;
import dev.forge.idempotent.test.RedisServer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** The application, with the starter or without it. Its first instance has MVC and the listeners, its second WebFlux. */
final class Twin implements AutoCloseable {

    /** The entries' {@code expire}. It is shorter than that of their steps, which have the default. */
    static final String EXPIRE = "2m";

    static final Duration PAST_EXPIRE = Duration.ofMinutes(3);
    static final Duration PAST_EVERYTHING = Duration.ofHours(1);

    /**
     * Takes a number of milliseconds off the life of every key. It declines while a key has no more than a lease left, since
     * that is the claim of a call whose record is still on its way.
     */
    private static final String AGE = """
            local keys = redis.call('KEYS', '*')
            for _, key in ipairs(keys) do
              local left = redis.call('PTTL', key)
              if left >= 0 and left <= 15000 then return 'busy' end
            end
            for _, key in ipairs(keys) do
              local left = redis.call('PTTL', key)
              if left >= 0 then redis.call('PEXPIRE', key, left - tonumber(ARGV[1])) end
            end
            return 'aged'
            """;

    final Effects effects;
    final List<App> instances;
    private final Consumer<Duration> ageing;
    private final Runnable stopStore;

    private Twin(Effects effects, List<App> instances, Consumer<Duration> ageing, Runnable stopStore) {
        this.effects = effects;
        this.instances = instances;
        this.ageing = ageing;
        this.stopStore = stopStore;
    }

    static Twin unguarded() {
        String starter =
                ImportCandidates.load(AutoConfiguration.class, Twin.class.getClassLoader()).getCandidates().stream()
                        .filter(name -> name.startsWith("dev.forge."))
                        .collect(joining(","));
        Effects effects = new Effects();
        List<App> instances = onBothServers(effects, app -> app.property("spring.autoconfigure.exclude", starter));
        return new Twin(effects, instances, time -> {}, () -> {});
    }

    static Twin guarded() {
        return guarded(Map.of());
    }

    static Twin guarded(Map<String, ?> properties) {
        RedisServer redis = RedisServer.start();
        Effects effects = new Effects();
        MovedTime time = new MovedTime();
        List<App> instances = onBothServers(
                effects,
                app -> app.redis(redis)
                        .properties(properties)
                        .bean("time", time)
                        // On a starved machine a slow reply would be an outage, which lets duplicates through.
                        .property("idempotent.redis.timeout", "30s"));
        Consumer<Duration> ageInRedis = age -> Client.until(
                () -> new RedisAdmin(redis).run("EVAL", AGE, 0, age.toMillis()).equals("aged"));
        return new Twin(effects, instances, ageInRedis.andThen(time::advance), redis::close);
    }

    /** One instance with no server, on a store of the test's. */
    static Twin guardedBy(Object store, MovedTime time) {
        Effects effects = new Effects();
        App instance =
                application(effects).bean("store", store).bean("time", time).start();
        return new Twin(effects, List.of(instance), time::advance, () -> {});
    }

    private static List<App> onBothServers(Effects effects, UnaryOperator<App.Builder> setUp) {
        // An application that stops would dispose of Netty's global loops.
        ReactorResourceFactory loops = new ReactorResourceFactory();
        loops.setUseGlobalResources(false);
        loops.setShutdownQuietPeriod(Duration.ZERO);
        App.Builder first = application(effects, Listeners.class)
                .with(Feature.MVC, Feature.RABBIT)
                .property("queues", UUID.randomUUID())
                .property("spring.rabbitmq.listener.simple.prefetch", 1)
                .property("spring.rabbitmq.listener.simple.receive-timeout", "100ms");
        App.Builder second = application(effects).with(Feature.WEBFLUX).bean("loops", loops);
        return List.of(setUp.apply(first).start(), setUp.apply(second).start());
    }

    private static App.Builder application(Effects effects, Class<?>... more) {
        List<Class<?>> sources = new ArrayList<>(List.of(
                Workers.class,
                Entries.class,
                Entries.Retrying.class,
                Services.class,
                BlockingWork.class,
                ReactiveWork.class));
        sources.addAll(List.of(more));
        return App.of(sources.toArray(Class<?>[]::new))
                .bean("effects", effects)
                .property("server.shutdown", "immediate")
                .property("logging.level.org.springframework.amqp", "error");
    }

    /** Lets time pass for the records, with no wait. */
    void age(Duration time) {
        App.awaitCompletions();
        ageing.accept(time);
    }

    @Override
    public void close() {
        instances.forEach(App::close);
        stopStore.run();
    }

    static final class MovedTime implements TimeSource {

        private volatile Duration ahead = Duration.ZERO;

        synchronized void advance(Duration time) {
            ahead = ahead.plus(time);
        }

        @Override
        public Clock clock() {
            InstantSource moved = () -> Instant.now().plus(ahead);
            return moved.withZone(ZoneOffset.UTC);
        }

        @Override
        public long nanoTime() {
            return System.nanoTime() + ahead.toNanos();
        }
    }

    static class Workers {

        /** With no queue, since a task waits for the tasks that it starts. */
        @Bean
        ThreadPoolTaskExecutor workers() {
            ThreadPoolTaskExecutor workers = new ThreadPoolTaskExecutor();
            workers.setQueueCapacity(0);
            return workers;
        }
    }
}
