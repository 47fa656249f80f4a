package dev.forge.idempotent.web.graphql;

import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.key.ClientKey;
import java.util.List;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Connects the controllers of Spring for GraphQL. */
@AutoConfiguration
@ConditionalOnClass(name = "org.springframework.graphql.execution.DataFetcherExceptionResolver")
final class IdempotentGraphQlAutoConfiguration {

    @Bean
    GraphQlIntegration forgeIdempotencyGraphQlAdapter(Environment environment) {
        return new GraphQlIntegration(Binder.get(environment)
                .bind("idempotent.http.key-headers", Bindable.listOf(String.class))
                .orElseGet(() -> List.of(ClientKey.HEADER, ClientKey.ALTERNATE_HEADER)));
    }

    @Bean
    MutationInstrumentation forgeIdempotencyGraphQlInstrumentation(
            GraphQlIntegration integration, GuardedMethods guarded) {
        return new MutationInstrumentation(integration, guarded);
    }

    @Bean
    RefusalErrors forgeIdempotencyGraphQlErrors() {
        return new RefusalErrors();
    }
}
