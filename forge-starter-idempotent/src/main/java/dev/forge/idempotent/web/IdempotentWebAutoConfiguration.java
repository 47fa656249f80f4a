package dev.forge.idempotent.web;

import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.aop.KeyLookup;
import dev.forge.idempotent.support.TimeSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** What both web stacks need. */
@AutoConfiguration
@ConditionalOnWebApplication
@ConditionalOnClass(name = "org.springframework.web.method.HandlerMethod")
@EnableConfigurationProperties({IdempotentHttpProperties.class, IdempotentTokenEndpointProperties.class})
final class IdempotentWebAutoConfiguration {

    @Bean
    HandlerRegistry forgeIdempotencyHandlers(ApplicationContext context, IdempotentHttpProperties properties) {
        return new HandlerRegistry(context, properties);
    }

    @Bean
    ProblemResponses forgeIdempotencyProblems(ApplicationContext context, IdempotentHttpProperties properties) {
        return new ProblemResponses(context, properties.refusalView());
    }

    @Bean
    @ConditionalOnProperty(name = TokenEndpoint.ENABLED, havingValue = "true")
    TokenEndpoint forgeIdempotencyTokenEndpoint(
            IdempotentTokenService tokens,
            KeyLookup keys,
            ObjectProvider<TimeSource> time,
            IdempotentTokenEndpointProperties properties) {
        return new TokenEndpoint(
                tokens, keys, time.getIfAvailable(() -> TimeSource.SYSTEM).clock(), properties.perMinute());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springdoc.core.customizers.GlobalOperationCustomizer")
    static final class WithOpenApi {

        @Bean
        OpenApiCustomizer forgeIdempotencyOpenApi(HandlerRegistry handlers) {
            return new OpenApiCustomizer(handlers);
        }
    }
}
