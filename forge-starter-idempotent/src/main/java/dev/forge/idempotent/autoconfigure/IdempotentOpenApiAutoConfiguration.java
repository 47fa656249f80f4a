package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.web.Handlers;
import dev.forge.idempotent.web.OpenApiCustomizer;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/** The OpenAPI document that springdoc makes. */
@AutoConfiguration(after = {IdempotentServletAutoConfiguration.class, IdempotentReactiveAutoConfiguration.class})
@ConditionalOnClass(name = "org.springdoc.core.customizers.GlobalOperationCustomizer")
@ConditionalOnBean(Handlers.class)
public final class IdempotentOpenApiAutoConfiguration {

    @Bean
    OpenApiCustomizer idempotentOpenApi(Handlers handlers) {
        return new OpenApiCustomizer(handlers);
    }
}
