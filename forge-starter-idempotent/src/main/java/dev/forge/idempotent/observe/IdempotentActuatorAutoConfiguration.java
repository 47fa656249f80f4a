package dev.forge.idempotent.observe;

import dev.forge.idempotent.OnUnavailable;
import dev.forge.idempotent.aop.KeyLookup;
import dev.forge.idempotent.call.Ledger;
import dev.forge.idempotent.call.ResultEncoder;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.support.TimeSource;
import java.time.Clock;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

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
        @ConditionalOnAvailableEndpoint(endpoint = IdempotentEndpoint.class)
        TemplateNames forgeIdempotencyTemplateNames(Statistics statistics, ObjectProvider<RecordStore> store) {
            return new TemplateNames(statistics, store);
        }

        @Bean
        @ConditionalOnAvailableEndpoint(endpoint = IdempotentEndpoint.class)
        SharedSwitch forgeIdempotencySharedSwitch(
                RecordStore store, GlobalSwitch globalSwitch, KeyFactory keys, ApplicationContext context) {
            return new SharedSwitch(store, globalSwitch, keys, WriteAccess.isGranted(context));
        }

        @Bean
        @ConditionalOnAvailableEndpoint
        IdempotentEndpoint forgeIdempotencyEndpoint(
                Statistics statistics,
                KeyLookup keys,
                Engine engine,
                GlobalSwitch globalSwitch,
                SharedSwitch shared,
                TemplateNames names,
                ObjectProvider<Ledger> ledger,
                ObjectProvider<TimeSource> time) {
            Clock clock = time.getIfAvailable(() -> TimeSource.SYSTEM).clock();
            return new IdempotentEndpoint(
                    statistics, new KeyQueries(keys, engine, names, ledger, clock), engine, globalSwitch, shared);
        }
    }
}
