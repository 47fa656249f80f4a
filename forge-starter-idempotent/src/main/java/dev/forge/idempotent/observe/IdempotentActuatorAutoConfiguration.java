package dev.forge.idempotent.observe;

import dev.forge.idempotent.OnUnavailable;
import dev.forge.idempotent.aop.KeyLookup;
import dev.forge.idempotent.call.ResultEncoder;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** The endpoint, and health. */
@AutoConfiguration(after = IdempotentObserveAutoConfiguration.class)
@ConditionalOnBean(Statistics.class)
@Import({Boot3HealthConfiguration.class, Boot4HealthConfiguration.class})
final class IdempotentActuatorAutoConfiguration {

    @Bean
    StoreHealth forgeIdempotencyStoreHealth(
            Engine engine,
            Statistics statistics,
            GlobalSwitch globalSwitch,
            ResultEncoder results,
            Environment environment) {
        OnUnavailable setting = Binder.get(environment)
                .bind("idempotent.on-unavailable", OnUnavailable.class)
                .orElse(OnUnavailable.PROCEED);
        return new StoreHealth(engine, statistics, globalSwitch, setting == OnUnavailable.FAIL, results.encrypts());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static final class WithEndpoints {

        @Bean
        @ConditionalOnMissingBean
        @ConditionalOnAvailableEndpoint
        IdempotentEndpoint forgeIdempotencyEndpoint(
                Statistics statistics,
                KeyLookup keys,
                Engine engine,
                GlobalSwitch globalSwitch,
                Environment environment) {
            // Before 3.4, Boot has no levels of access, and would let anyone who can read also forget keys.
            boolean mayWrite = ClassUtils.hasMethod(Endpoint.class, "defaultAccess")
                    || "unrestricted".equalsIgnoreCase(environment.getProperty(IdempotentEndpoint.ACCESS));
            return new IdempotentEndpoint(statistics, keys, engine, globalSwitch, mayWrite);
        }
    }
}
