package dev.forge.idempotent.test;

import dev.forge.idempotent.autoconfigure.IdempotentProperties;
import dev.forge.idempotent.call.GlobalSwitch;
import dev.forge.idempotent.engine.Engine;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.test.context.event.AfterTestMethodEvent;
import org.springframework.test.context.event.BeforeTestMethodEvent;
import org.springframework.test.context.event.TestContextEvent;

@TestConfiguration(proxyBeanMethods = false)
final class TesterConfiguration {

    @Bean
    @Primary
    MovableTime idempotentTestTime() {
        return new MovableTime();
    }

    @Bean
    @Primary
    FallibleStore idempotentTestStore(MovableTime time, IdempotentProperties properties) {
        return new FallibleStore(time.clock(), properties.memory().maxSize().toBytes());
    }

    @Bean
    IdempotentTester idempotentTester(
            MovableTime time,
            FallibleStore store,
            Engine engine,
            GlobalSwitch globalSwitch,
            IdempotentProperties properties) {
        return new IdempotentTester(time, store, engine, () -> globalSwitch.set(properties.enabled()));
    }

    /** Also after a test, so that what it left running does not hold up the context's shutdown. */
    @Bean
    ApplicationListener<TestContextEvent> idempotentTestReset(IdempotentTester tester) {
        return event -> {
            if (event instanceof BeforeTestMethodEvent || event instanceof AfterTestMethodEvent) {
                tester.reset();
            }
        };
    }
}
