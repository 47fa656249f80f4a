package dev.forge.idempotent.test;

import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.test.context.event.AfterTestMethodEvent;
import org.springframework.test.context.event.BeforeTestMethodEvent;
import org.springframework.test.context.event.TestContextEvent;
import org.springframework.util.unit.DataSize;

@TestConfiguration(proxyBeanMethods = false)
final class TesterConfiguration {

    @Bean
    @Primary
    MovableTime idempotentTestTime() {
        return new MovableTime();
    }

    @Bean
    @Primary
    FallibleStore idempotentTestStore(MovableTime time, Environment environment) {
        DataSize limit = Binder.get(environment)
                .bind("idempotent.memory.max-size", DataSize.class)
                .orElse(DataSize.ofBytes(Long.MAX_VALUE));
        return new FallibleStore(time.clock(), limit.toBytes());
    }

    @Bean
    IdempotentTester idempotentTester(MovableTime time, FallibleStore store, Engine engine, GlobalSwitch globalSwitch) {
        boolean configured = globalSwitch.isOn();
        boolean dryRun = globalSwitch.isDryRun();
        return new IdempotentTester(time, store, engine, () -> {
            globalSwitch.set(configured);
            globalSwitch.setDryRun(dryRun);
        });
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
