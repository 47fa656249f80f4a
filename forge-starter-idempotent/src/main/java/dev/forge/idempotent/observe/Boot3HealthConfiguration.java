package dev.forge.idempotent.observe;

import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
@ConditionalOnClass({HealthIndicator.class, ConditionalOnEnabledHealthIndicator.class})
final class Boot3HealthConfiguration {

    @Bean
    @ConditionalOnEnabledHealthIndicator("idempotent")
    HealthIndicator idempotentHealthContributor(StoreHealth health) {
        return () -> health.report(
                (status, details) -> Health.status(status).withDetails(details).build());
    }
}
