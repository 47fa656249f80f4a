package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.call.Execution;
import dev.forge.idempotent.caller.ContextAccessors;
import dev.forge.idempotent.caller.ExecutorPostProcessor;
import dev.forge.idempotent.caller.SpringSecurity;
import dev.forge.idempotent.caller.ThreadContext;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.spi.Request;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.ClassUtils;

/** Carries the caller and the parent call across threads, in an application that guards something. */
@Configuration(proxyBeanMethods = false)
final class PropagationConfiguration {

    private PropagationConfiguration() {}

    @Bean
    @Lazy(false)
    static ThreadContext forgeIdempotencyThreadContext(
            ObjectProvider<Request.Source> requests,
            GuardedMethods guarded,
            GlobalSwitch globalSwitch,
            ExecutorPostProcessor executors) {
        guarded.whenInUse(() -> {
            executors.carry(ThreadContext::carry);
            Execution.followIntoOperators();
            if (ClassUtils.isPresent("io.micrometer.context.ContextRegistry", ThreadContext.class.getClassLoader())) {
                ContextAccessors.register();
            }
        });
        return new ThreadContext(
                requests.orderedStream().toList(),
                SpringSecurity::user,
                () -> guarded.isInUse() && globalSwitch.needsStore());
    }

    @Bean
    static ExecutorPostProcessor forgeIdempotencyExecutorPostProcessor() {
        return new ExecutorPostProcessor();
    }
}
