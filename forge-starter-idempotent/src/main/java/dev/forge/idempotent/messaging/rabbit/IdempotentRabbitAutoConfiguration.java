package dev.forge.idempotent.messaging.rabbit;

import dev.forge.idempotent.messaging.GuardUsage;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

/** Guards RabbitMQ listeners, and has templates give their messages an id. */
@AutoConfiguration
@ConditionalOnClass(name = "org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer")
@Import(RabbitHook.class)
final class IdempotentRabbitAutoConfiguration {

    private IdempotentRabbitAutoConfiguration() {}

    @Bean
    static MessageIds forgeIdempotencyRabbitMessageIds(ObjectProvider<GuardUsage> usage, Environment environment) {
        return new MessageIds(usage, environment.getProperty("idempotent.enabled", Boolean.class, true));
    }
}
