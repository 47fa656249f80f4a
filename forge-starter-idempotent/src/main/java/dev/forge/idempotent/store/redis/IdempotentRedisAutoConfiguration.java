package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.spi.RecordStore;
import java.util.List;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** The Redis store, unless the application has chosen another. */
@AutoConfiguration(beforeName = "dev.forge.idempotent.autoconfigure.IdempotentAutoConfiguration")
@ConditionalOnProperty(name = "idempotent.store", havingValue = "redis", matchIfMissing = true)
@EnableConfigurationProperties(IdempotentRedisProperties.class)
public final class IdempotentRedisAutoConfiguration {

    private static final String STORE = "forgeIdempotencyRedisStore";
    private static final String FACTORY = "org.springframework.data.redis.connection.RedisConnectionFactory";

    /** Boot 3 declares these for Docker Compose and {@code @ServiceConnection}, with or without Spring Data. */
    private static final String DETAILS = "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails";

    /** On Boot 4 it starts a Redis all the same, on a port of its choice, and only Boot's Redis module learns which. */
    private static final String COMPOSE = "org.springframework.boot.docker.compose.core.DockerCompose";

    @Bean(STORE)
    @ConditionalOnMissingBean
    RecordStore forgeIdempotencyRedisStore(
            IdempotentRedisProperties properties, Environment environment, ConfigurableListableBeanFactory beans) {
        return new RedisRecordStore(
                source(environment, beans),
                properties.keyPrefix() + environment.getProperty("spring.application.name", "application") + ":",
                properties.redis().timeout());
    }

    static LinkSource source(Environment environment, ConfigurableListableBeanFactory beans) {
        List<String> factories = beansOf(FACTORY, beans);
        for (String factory : factories) {
            // The store then closes before the factories, whose connections it may use.
            beans.getBean(factory);
            beans.registerDependentBean(factory, STORE);
        }
        if (!factories.isEmpty()) {
            return new FactoryLinks(beans);
        }
        Assert.state(
                ClassUtils.isPresent("io.lettuce.core.RedisClient", beans.getBeanClassLoader())
                        && beansOf(DETAILS, beans).isEmpty(),
                "@Idempotent reaches Redis by itself only with Lettuce and spring.data.redis.*. For another driver or"
                        + " a service connection, add spring-boot-starter-data-redis.");
        Binder properties = Binder.get(environment);
        boolean composeIsUnread = ClassUtils.isPresent(COMPOSE, beans.getBeanClassLoader())
                && !ClassUtils.isPresent(DETAILS, beans.getBeanClassLoader())
                && properties
                        .bind("spring.docker.compose.enabled", Boolean.class)
                        .orElse(true);
        return new PropertyLinks(properties, beans.getBeanProvider(SslBundles.class), composeIsUnread);
    }

    private static List<String> beansOf(String type, ConfigurableListableBeanFactory beans) {
        ClassLoader loader = beans.getBeanClassLoader();
        return ClassUtils.isPresent(type, loader)
                ? List.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
                        beans, ClassUtils.resolveClassName(type, loader)))
                : List.of();
    }
}
