package dev.forge.idempotent.messaging.stream;

import dev.forge.idempotent.messaging.GuardUsage;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.integration.channel.interceptor.GlobalChannelInterceptorWrapper;

/** Guards the functions that Spring Cloud Stream binds. */
@AutoConfiguration
@ConditionalOnClass(name = "org.springframework.cloud.stream.binder.DefaultBinderFactory")
@Import({FunctionBindings.class, BinderHook.class})
final class IdempotentStreamAutoConfiguration {

    private IdempotentStreamAutoConfiguration() {}

    @Bean
    @ConditionalOnClass(name = "org.springframework.cloud.stream.binder.rabbit.RabbitMessageChannelBinder")
    static GlobalChannelInterceptorWrapper forgeIdempotencyStreamOutputIds(GuardUsage usage) {
        return new GlobalChannelInterceptorWrapper(new OutputIds()) {
            @Override
            public String[] getPatterns() {
                return usage.exists() ? new String[] {"*"} : new String[0];
            }
        };
    }
}
