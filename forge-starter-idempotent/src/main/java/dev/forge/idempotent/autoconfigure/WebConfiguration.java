package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.call.Calls;
import dev.forge.idempotent.key.Keys;
import dev.forge.idempotent.web.Handlers;
import dev.forge.idempotent.web.Problems;
import dev.forge.idempotent.web.TokenEndpoint;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** What both web stacks need. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(IdempotentTokenEndpointProperties.class)
final class WebConfiguration {

    static final String TOKEN_ENDPOINT = "idempotent.token.endpoint.enabled";

    @Bean
    Handlers idempotentHandlers(ObjectProvider<Calls> calls) {
        return new Handlers(() -> calls.getObject().results());
    }

    @Bean
    Problems idempotentProblems(ApplicationContext context) {
        return new Problems(context);
    }

    @Bean
    @ConditionalOnProperty(name = TOKEN_ENDPOINT, havingValue = "true")
    TokenEndpoint idempotentTokenEndpoint(
            IdempotentTokenService tokens,
            Keys keys,
            ObjectProvider<TimeSource> time,
            IdempotentTokenEndpointProperties properties) {
        return new TokenEndpoint(
                tokens, keys, time.getIfAvailable(() -> TimeSource.SYSTEM).clock(), properties.perMinute());
    }
}
