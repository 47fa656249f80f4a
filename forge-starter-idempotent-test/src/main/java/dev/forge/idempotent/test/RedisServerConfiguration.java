package dev.forge.idempotent.test;

import dev.forge.idempotent.spi.RecordStore;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.test.context.DynamicPropertyRegistrar;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

@TestConfiguration(proxyBeanMethods = false)
final class RedisServerConfiguration {

    private static final String SERVER = "idempotentTestRedis";

    @Bean(SERVER)
    RedisServer idempotentTestRedis(Environment environment) {
        for (String topology : List.of("sentinel", "cluster", "masterreplica")) {
            String name = "spring.data.redis." + topology;
            Bindable<Map<String, Object>> settings = Bindable.mapOf(String.class, Object.class);
            Assert.state(
                    !Binder.get(environment).bind(name, settings).isBound(),
                    () -> name + " is set, so the test would use those servers and not its own. Move these"
                            + " properties to a profile that the test leaves off.");
        }
        return RedisServer.start();
    }

    /** The URL outranks the host, the database and the credentials that the application is configured with. */
    @Bean
    DynamicPropertyRegistrar idempotentTestRedisProperties(RedisServer redis) {
        return properties -> {
            redis.properties().forEach((name, value) -> properties.add(name, () -> value));
            properties.add("spring.data.redis.url", () -> "redis://" + redis.host() + ":" + redis.port());
            properties.add("spring.data.redis.ssl.enabled", () -> false);
        };
    }

    /** Makes the server outlive its clients, which would otherwise log their attempts to reconnect. */
    @Bean
    static BeanFactoryPostProcessor idempotentTestRedisOrder() {
        return beans -> {
            ClassLoader loader = beans.getBeanClassLoader();
            Stream.of(RecordStore.class.getName(), "org.springframework.data.redis.connection.RedisConnectionFactory")
                    .filter(type -> ClassUtils.isPresent(type, loader))
                    .flatMap(type -> Stream.of(
                            beans.getBeanNamesForType(ClassUtils.resolveClassName(type, loader), false, false)))
                    .forEach(client -> beans.registerDependentBean(SERVER, client));
        };
    }
}
