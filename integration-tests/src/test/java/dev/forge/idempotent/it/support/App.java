package dev.forge.idempotent.it.support;

import static java.util.stream.Collectors.joining;

import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.test.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.WebApplicationContext;

/**
 * An application in this JVM, with only the features that its test asks for.
 *
 * <p>Applications share one Redis and one {@code spring.application.name} unless told otherwise, so two of them are two
 * instances of one service, and each test needs keys of its own.
 */
public final class App implements AutoCloseable {

    private static final String BOOT_3_NETTY =
            "org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory";

    static {
        // Awaitility's own ten seconds are too few for a starved machine.
        Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
    }

    private final ConfigurableApplicationContext context;
    private final Completions completions = new Completions();

    App(List<Class<?>> sources, String[] arguments, Map<String, Object> beans) {
        ApplicationContextInitializer<GenericApplicationContext> initializer = starting -> {
            beans.forEach(starting.getBeanFactory()::registerSingleton);
            sources.stream().limit(1).forEach(c -> AutoConfigurationPackages.register(starting, c.getPackageName()));
            preferNetty(starting);
            starting.getBeanFactory().registerSingleton("completions", completions);
        };
        context = new SpringApplicationBuilder(sources.toArray(Class<?>[]::new))
                .sources(AutoConfigured.class)
                .initializers(initializer)
                .run(arguments);
        completions.watch(context.getBeanProvider(Engine.class).getIfAvailable());
    }

    /** Begins an application made of configuration classes, controllers and other components. Nothing is scanned. */
    public static Builder of(Class<?>... sources) {
        return new Builder(List.of(sources));
    }

    public ConfigurableApplicationContext context() {
        return context;
    }

    /** The beans by which a test can look at records without a call come only after the {@link Completions}. */
    public <T> T bean(Class<T> type) {
        if (type == IdempotentTemplate.class) {
            completions.awaitOthers();
        } else if (type == StringRedisTemplate.class || type == RedisConnectionFactory.class) {
            awaitCompletions();
        }
        return context.getBean(type);
    }

    public int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    /** Returns when Redis has the records of the calls that have ended in this JVM. */
    public static void awaitCompletions() {
        Completions.awaitAllBut(null);
    }

    /** Lets this application's calls overtake the {@link Completions} of the others. */
    public void overtakeCompletions() {
        completions.stopHolding();
    }

    public Http http() {
        return new Http(port());
    }

    @Override
    public void close() {
        completions.forget();
        ClassLoader tomcat = context instanceof WebApplicationContext web
                ? web.getServletContext().getClassLoader()
                : null;
        context.close();
        if (tomcat != null) {
            takeBackThreadsOf(tomcat);
        }
    }

    /**
     * A thread of a shared pool, such as Reactor's, inherits the class loader of the request that started it. The loader
     * of a stopped Tomcat throws, which would fail a later test on that thread.
     */
    private static void takeBackThreadsOf(ClassLoader stopped) {
        Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> stopped.equals(thread.getContextClassLoader()))
                .forEach(thread -> thread.setContextClassLoader(App.class.getClassLoader()));
    }

    /** Boot 3 has one auto-configuration for all reactive servers, and it takes Tomcat where it finds both. */
    private static void preferNetty(GenericApplicationContext context) {
        String type = context.getEnvironment().getProperty("spring.main.web-application-type");
        if ("reactive".equals(type) && ClassUtils.isPresent(BOOT_3_NETTY, null)) {
            context.registerBeanDefinition("netty", new RootBeanDefinition(BOOT_3_NETTY));
        }
    }

    @EnableAutoConfiguration
    static class AutoConfigured {}

    /** Can start any number of equal instances. */
    public static final class Builder {

        private static final String KAFKA = "spring.kafka.bootstrap-servers";
        private static final String ROCKETMQ = "rocketmq.name-server";

        private final List<Class<?>> sources;
        private final Set<Feature> features = EnumSet.of(Feature.CORE);
        private final Map<String, Object> properties = new LinkedHashMap<>();
        private final Map<String, Object> beans = new LinkedHashMap<>();

        private Builder(List<Class<?>> sources) {
            this.sources = sources;
        }

        public Builder with(Feature... wanted) {
            for (Feature feature : wanted) {
                features.add(feature);
                features.addAll(feature.implied());
            }
            return this;
        }

        public Builder property(String name, Object value) {
            properties.put(name, value);
            return this;
        }

        public Builder properties(Map<String, ?> more) {
            properties.putAll(more);
            return this;
        }

        /** Uses this Redis instead of the shared one. */
        public Builder redis(RedisServer redis) {
            return properties(redis.properties());
        }

        /** As an application that has only the starter, and not Spring Data Redis. */
        public Builder withoutConnectionFactory() {
            String boot3 = "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration";
            String boot4 = "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration";
            return property("spring.autoconfigure.exclude", boot3 + "," + boot4);
        }

        public Builder database(Database database) {
            return with(Feature.JDBC).properties(database.create());
        }

        /** Adds an object of the test's, such as a counter that two instances share. It is not proxied. */
        public Builder bean(String name, Object bean) {
            beans.put(name, bean);
            return this;
        }

        public App start() {
            return new App(sources, arguments().toArray(String[]::new), beans);
        }

        /** Starts the application in a JVM of its own. */
        public AppProcess spawn(String... jvmFlags) {
            if (!beans.isEmpty()) {
                throw new IllegalStateException("Objects cannot be handed to another JVM: " + beans.keySet());
            }
            return AppProcess.start(List.of(jvmFlags), sources, arguments());
        }

        private List<String> arguments() {
            Map<String, Object> all = new LinkedHashMap<>();
            all.put(FeatureFilter.PROPERTY, features.stream().map(Feature::name).collect(joining(",")));
            all.put("spring.main.web-application-type", webApplicationType());
            all.putAll(unlessSet("spring.data.redis.port", () -> Servers.redis().properties()));
            if (features.contains(Feature.RABBIT)) {
                all.putAll(unlessSet("spring.rabbitmq.port", Servers::rabbit));
            }
            if (features.contains(Feature.KAFKA)) {
                all.putAll(unlessSet(KAFKA, () -> Map.of(KAFKA, Servers.kafka())));
            }
            if (features.contains(Feature.ROCKETMQ)) {
                all.putAll(unlessSet(ROCKETMQ, () -> Map.of(ROCKETMQ, Servers.rocketMq())));
            }
            all.putAll(properties);
            List<String> arguments = new ArrayList<>();
            all.forEach((name, value) -> arguments.add("--" + name + "=" + value));
            return arguments;
        }

        private Map<String, Object> unlessSet(String property, Supplier<Map<String, Object>> sharedServer) {
            return properties.containsKey(property) ? Map.of() : sharedServer.get();
        }

        private String webApplicationType() {
            if (features.contains(Feature.MVC)) {
                return "servlet";
            }
            return features.contains(Feature.WEBFLUX) ? "reactive" : "none";
        }
    }
}
