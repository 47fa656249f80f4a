package dev.forge.idempotent.messaging;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Import;

/** What all brokers share. */
@AutoConfiguration
@ConditionalOnClass(name = "org.springframework.messaging.Message")
@EnableConfigurationProperties(IdempotentListenerProperties.class)
@Import({ListenerRegistry.class, GuardUsage.class})
final class IdempotentListenerAutoConfiguration {}
