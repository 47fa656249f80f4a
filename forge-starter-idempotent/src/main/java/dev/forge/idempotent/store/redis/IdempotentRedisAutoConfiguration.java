package dev.forge.idempotent.store.redis;

import dev.forge.idempotent.spi.RecordStore;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The Redis store, unless the application has chosen another. */
@AutoConfiguration(beforeName = "dev.forge.idempotent.autoconfigure.IdempotentAutoConfiguration")
@ConditionalOnProperty(name = "idempotent.store", havingValue = "redis", matchIfMissing = true)
@EnableConfigurationProperties(IdempotentRedisProperties.class)
public final class IdempotentRedisAutoConfiguration {

    /** {@code outlivers} makes the store close before the factories, whose connections it may use. */
    @Bean
    @ConditionalOnMissingBean
    RecordStore forgeIdempotencyRedisStore(
            IdempotentRedisProperties properties,
            Environment environment,
            ObjectProvider<RedisConnectionFactory> factories,
            @SuppressWarnings("unused") List<RedisConnectionFactory> outlivers) {
        return new RedisRecordStore(
                () -> connectionFactory(factories),
                properties.keyPrefix() + environment.getProperty("spring.application.name", "application") + ":",
                properties.redis().timeout());
    }

    private static RedisConnectionFactory connectionFactory(ObjectProvider<RedisConnectionFactory> factories) {
        RedisConnectionFactory factory = factories.getIfUnique();
        if (factory == null) {
            throw new IllegalStateException(
                    "@Idempotent needs one RedisConnectionFactory. Keep Boot's Redis"
                            + " auto-configuration on, mark one factory @Primary, or set idempotent.store=memory for one process.");
        }
        return factory;
    }
}
