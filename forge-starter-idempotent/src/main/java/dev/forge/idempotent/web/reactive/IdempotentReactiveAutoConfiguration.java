package dev.forge.idempotent.web.reactive;

import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.ValueView;
import dev.forge.idempotent.web.HandlerRegistry;
import dev.forge.idempotent.web.ProblemResponses;
import dev.forge.idempotent.web.TokenEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.result.view.ViewResolver;

/** WebFlux. */
@AutoConfiguration
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
@ConditionalOnClass(DispatcherHandler.class)
final class IdempotentReactiveAutoConfiguration {

    @Bean
    WebFluxIntegration forgeIdempotencyReactiveAdapter(HandlerRegistry handlers) {
        return new WebFluxIntegration(handlers);
    }

    @Bean
    Request.Source forgeIdempotencyReactiveRequests() {
        return new ReactiveRequestSource();
    }

    @Bean
    ValueView forgeIdempotencyReactiveUploads() {
        return ReactiveRequestSource::viewOfUploads;
    }

    @Bean
    ExchangeFilter forgeIdempotencyWebFilter(
            HandlerRegistry handlers, GuardedMethods guarded, ProblemResponses problems, ApplicationContext context) {
        return new ExchangeFilter(
                handlers.ignoredParameters(),
                guarded,
                new ReactiveRefusals(problems.view(), context.getBeanProvider(ViewResolver.class)));
    }

    @Bean
    WebFluxFramework forgeIdempotencyWebFluxFramework(ApplicationContext context) {
        return new WebFluxFramework(context);
    }

    @Bean
    GuardingHandlerAdapter forgeIdempotencyHandlerAdapter(
            HandlerRegistry handlers, ProblemResponses problems, GuardedMethods guarded, ApplicationContext context) {
        return new GuardingHandlerAdapter(handlers, problems, guarded, context);
    }

    @Bean
    @Lazy
    ReactiveTokenService forgeIdempotencyReactiveTokenService(IdempotentTokenService tokens) {
        return new ReactiveTokenService(tokens);
    }

    @Bean
    @ConditionalOnProperty(name = TokenEndpoint.ENABLED, havingValue = "true")
    RouterFunction<?> forgeIdempotencyTokenRoute(TokenEndpoint endpoint) {
        return ReactiveTokenRoute.of(endpoint);
    }
}
