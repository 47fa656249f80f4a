package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.OnUnavailable;
import dev.forge.idempotent.aop.Guards;
import dev.forge.idempotent.call.GlobalSwitch;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.key.Keys;
import dev.forge.idempotent.observe.IdempotentEndpoint;
import dev.forge.idempotent.observe.Statistics;
import dev.forge.idempotent.observe.StoreHealth;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** The endpoint, and health. */
@AutoConfiguration(after = IdempotentObserveAutoConfiguration.class)
@ConditionalOnBean(Statistics.class)
@Import({Boot3HealthConfiguration.class, Boot4HealthConfiguration.class})
public final class IdempotentActuatorAutoConfiguration {

    @Bean
    StoreHealth idempotentStoreHealth(Engine engine, GlobalSwitch globalSwitch, IdempotentProperties properties) {
        return new StoreHealth(engine, globalSwitch, properties.onUnavailable() == OnUnavailable.FAIL);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static final class WithEndpoints {

        @Bean
        @ConditionalOnMissingBean
        @ConditionalOnAvailableEndpoint
        IdempotentEndpoint idempotentEndpoint(
                Statistics statistics, Guards guards, Keys keys, Engine engine, GlobalSwitch globalSwitch) {
            return new IdempotentEndpoint(statistics, guards, keys, engine, globalSwitch);
        }
    }
}
