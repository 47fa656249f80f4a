package dev.forge.idempotent.scheduling;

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
    static SchedulingIntegration forgeIdempotencyScheduling(
            ConfigurableListableBeanFactory beans, ObjectProvider<TimeSource> time) {
        return new SchedulingIntegration(beans, time.getIfAvailable(() -> TimeSource.SYSTEM));
    }
}
