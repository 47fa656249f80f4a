package dev.forge.idempotent.observe;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(HealthIndicator.class)
@ConditionalOnMissingClass("org.springframework.boot.actuate.health.HealthIndicator")
final class Boot4HealthConfiguration {

    @Bean
    @ConditionalOnEnabledHealthIndicator("idempotent")
    HealthIndicator idempotentHealthContributor(StoreHealth health) {
        return () -> health.report((status, details) ->
                new Health.Builder().status(status).withDetails(details).build());
    }
}
