package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.support.TimeSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

/** Runs a scheduled method once for each tick among all instances. */
@AutoConfiguration
final class IdempotentSchedulingAutoConfiguration {

    private IdempotentSchedulingAutoConfiguration() {}

    @Bean
    static ScheduledMethods forgeIdempotencyScheduledMethods(ObjectProvider<TimeSource> time) {
        return new ScheduledMethods(time.getIfAvailable(() -> TimeSource.SYSTEM));
    }

    @Bean
    static SchedulingIntegration forgeIdempotencyScheduling(
            ConfigurableListableBeanFactory beans, ScheduledMethods scheduled) {
        return new SchedulingIntegration(beans, scheduled);
    }

    @Bean
    static AsyncTicks forgeIdempotencyAsyncTicks(GuardedMethods guarded) {
        return new AsyncTicks(guarded);
    }
}
