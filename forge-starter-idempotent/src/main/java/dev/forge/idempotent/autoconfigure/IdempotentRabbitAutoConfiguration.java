package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.messaging.rabbit.RabbitContainers;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Guards RabbitMQ listeners. */
@AutoConfiguration
@ConditionalOnClass(name = "org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer")
@Import(ListenersConfiguration.class)
public final class IdempotentRabbitAutoConfiguration {

    private IdempotentRabbitAutoConfiguration() {}

    @Bean
    static RabbitContainers idempotentRabbitContainers(ApplicationContext context) {
        return new RabbitContainers(context);
    }
}
