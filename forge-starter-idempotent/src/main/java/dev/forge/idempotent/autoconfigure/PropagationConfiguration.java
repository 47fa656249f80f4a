package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.caller.ContextAccessors;
import dev.forge.idempotent.caller.ExecutorPostProcessor;
import dev.forge.idempotent.caller.SpringSecurity;
import dev.forge.idempotent.caller.ThreadContext;
import dev.forge.idempotent.spi.Request;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Carries the caller and the parent call across threads. */
@Configuration(proxyBeanMethods = false)
final class PropagationConfiguration {

    private PropagationConfiguration() {}

    @Bean
    @Lazy(false)
    static ThreadContext forgeIdempotencyThreadContext(ObjectProvider<Request.Source> requests) {
        if (ClassUtils.isPresent("io.micrometer.context.ContextRegistry", ThreadContext.class.getClassLoader())) {
            ContextAccessors.register();
        }
        return new ThreadContext(requests.orderedStream().toList(), SpringSecurity::user);
    }

    @Bean
    static ExecutorPostProcessor forgeIdempotencyExecutorPostProcessor(Environment environment) {
        return new ExecutorPostProcessor(environment.getProperty("idempotent.enabled", Boolean.class, true));
    }
}
