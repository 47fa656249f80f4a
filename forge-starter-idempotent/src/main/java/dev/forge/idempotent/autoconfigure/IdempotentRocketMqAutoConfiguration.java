package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.messaging.rocketmq.RocketMqContainers;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Guards RocketMQ listeners. */
@AutoConfiguration
@ConditionalOnClass(name = "org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer")
@Import(ListenersConfiguration.class)
public final class IdempotentRocketMqAutoConfiguration {

    private IdempotentRocketMqAutoConfiguration() {}

    @Bean
    static RocketMqContainers idempotentRocketMqContainers(ApplicationContext context) {
        return new RocketMqContainers(context);
    }
}
