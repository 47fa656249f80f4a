package dev.forge.idempotent.observe;

import dev.forge.idempotent.autoconfigure.IdempotentAutoConfiguration;
import dev.forge.idempotent.engine.Engine;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Statistics, events, metrics and traces. Observers are made before the engine, so they cannot depend on it. */
@AutoConfiguration(after = IdempotentAutoConfiguration.class)
@ConditionalOnBean(Engine.class)
@Import({LogObserver.class, Statistics.class, EventObserver.class, TraceObserver.class, SwitchRefresh.class})
final class IdempotentObserveAutoConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    @Import(Metrics.class)
    static final class WithMicrometer {}
}
