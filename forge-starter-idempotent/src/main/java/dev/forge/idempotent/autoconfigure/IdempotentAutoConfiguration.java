package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.CallerResolver;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.OnUnavailable;
import dev.forge.idempotent.aop.AnnotationParser;
import dev.forge.idempotent.aop.DeclarationSource;
import dev.forge.idempotent.aop.GuardRegistry;
import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.aop.KeyLookup;
import dev.forge.idempotent.call.CallFactory;
import dev.forge.idempotent.call.Defaults;
import dev.forge.idempotent.call.FormerKeys;
import dev.forge.idempotent.call.ResultEncoder;
import dev.forge.idempotent.call.refusal.ErrorMessages;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.caller.CarriedCaller;
import dev.forge.idempotent.caller.SpringSecurity;
import dev.forge.idempotent.caller.ThreadContext;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.ValueView;
import dev.forge.idempotent.store.memory.MemoryRecordStore;
import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.support.TimeSource;
import dev.forge.idempotent.template.EngineTemplate;
import dev.forge.idempotent.template.TokenService;
import dev.forge.idempotent.token.StoredTokens;
import dev.forge.idempotent.upgrade.UpgradeConfiguration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.DependsOn;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.util.Assert;
import org.springframework.util.unit.DataSize;

/** The engine, and what every entry point needs around it. */
@AutoConfiguration
@EnableConfigurationProperties(IdempotentProperties.class)
@Import({
    AspectConfiguration.class,
    PropagationConfiguration.class,
    ResultConfiguration.class,
    UpgradeConfiguration.class
})
public final class IdempotentAutoConfiguration {

    private final IdempotentProperties properties;
    private final ApplicationContext context;
    private final String application;
    private final TimeSource time;
    private final Observer observer;

    IdempotentAutoConfiguration(IdempotentProperties properties, ApplicationContext context) {
        this.properties = properties;
        this.context = context;
        this.application = context.getEnvironment().getProperty("spring.application.name", "application");
        this.time = context.getBeanProvider(TimeSource.class).getIfAvailable(() -> TimeSource.SYSTEM);
        this.observer = Observer.of(
                context.getBeanProvider(Observer.class).orderedStream().toList());
    }

    /** Reached only if no Redis store was configured. To fall back to memory unasked would guard one process alone, in silence. */
    @Bean
    @ConditionalOnMissingBean
    @DependsOn("forgeIdempotencyDefaults") // A wrong setting is reported first.
    RecordStore forgeIdempotencyStore() {
        if (properties.store() != IdempotentProperties.Store.MEMORY) {
            throw new IllegalStateException(
                    "@Idempotent needs"
                            + " IdempotentRedisAutoConfiguration. Keep that on, or set idempotent.store=memory for one process.");
        }
        return new MemoryRecordStore(time.clock(), properties.memory().maxSize().toBytes());
    }

    @Bean
    Engine forgeIdempotencyEngine(RecordStore store) {
        IdempotentProperties.Unconfirmed unconfirmed = properties.unconfirmed();
        DataSize maxSize = unconfirmed.maxSize();
        Engine.Limits limits = Engine.Limits.of(
                properties.maxExecution(),
                unconfirmed.maxRecords(),
                maxSize == null ? null : maxSize.toBytes(),
                Runtime.getRuntime().maxMemory());
        return new Engine(store, observer, limits, time::nanoTime);
    }

    @Bean
    GlobalSwitch forgeIdempotencySwitch(RecordStore store) {
        return new GlobalSwitch(store, properties.enabled(), properties.dryRun());
    }

    @Bean
    EngineLifecycle forgeIdempotencyLifecycle(Engine engine, RecordStore store, GlobalSwitch globalSwitch) {
        return new EngineLifecycle(
                engine,
                store,
                globalSwitch,
                properties.lease(),
                properties.unconfirmed().shutdownTimeout());
    }

    @Bean
    Defaults forgeIdempotencyDefaults() {
        try {
            Assert.isTrue(
                    !properties.unless().isBlank() || !context.getEnvironment().containsProperty("idempotent.unless"),
                    "unless is empty. In YAML a # begins a comment, so put the expression in quotes, or remove the property.");
            Policy policy = new Policy(
                    properties.expire(),
                    properties.lease(),
                    properties.waitFor(),
                    properties.onUnavailable() == OnUnavailable.FAIL);
            return new Defaults(
                    policy,
                    expire("derived", properties.derived().expire(), policy),
                    expire("client-key", properties.clientKey().expire(), policy),
                    expire("message", properties.message().expire(), policy),
                    AnnotationParser.unless("unless", properties.unless(), context));
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException("The property idempotent." + e.getMessage(), e);
        }
    }

    private static Duration expire(String kind, @Nullable Duration own, Policy policy) {
        try {
            return own == null ? policy.expire() : policy.withExpire(own).expire();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(kind + "." + e.getMessage(), e);
        }
    }

    @Bean
    CallerFinder forgeIdempotencyCallers(ObjectProvider<CallerResolver> resolver) {
        return new CallerFinder(
                resolver.getIfAvailable(),
                SpringSecurity::user,
                properties.caller().idHeaders(),
                properties.caller().credentialHeaders(),
                context.containsBean("forgeIdempotencyHandlers"));
    }

    @Bean
    KeyFactory forgeIdempotencyKeys(
            CallerFinder callers, ObjectProvider<ValueView> views, ObjectProvider<Request.Source> requests) {
        List<Request.Source> sources = new ArrayList<>(requests.orderedStream().toList());
        sources.add(CarriedCaller::currentRequest);
        String basePackage = context.getEnvironment().containsProperty("spring.application.name")
                        || !AutoConfigurationPackages.has(context)
                ? null
                : AutoConfigurationPackages.get(context).get(0);
        return new KeyFactory(
                application, basePackage, new Hasher(views.orderedStream().toList()), callers, sources);
    }

    @Bean
    StoredTokens forgeIdempotencyTokens(KeyFactory keys, Engine engine, Defaults defaults) {
        return new StoredTokens(
                keys, engine, defaults.policy().withExpire(properties.token().expire()), time.clock());
    }

    /** The executor is not a bean, because Boot makes its own only if the application has none. */
    @Bean
    CallFactory forgeIdempotencyCalls(
            KeyFactory keys,
            FormerKeys.Source formerKeys,
            Engine engine,
            StoredTokens tokens,
            Defaults defaults,
            ResultEncoder results,
            ObjectProvider<TaskDecorator> decorators) {
        List<TaskDecorator> context = new ArrayList<>(decorators.orderedStream().toList());
        context.add(SpringSecurity::carry);
        context.add(ThreadContext::carryGuarded);
        return new CallFactory(
                keys,
                formerKeys,
                defaults,
                engine,
                results,
                new ErrorMessages(this.context),
                tokens,
                observer,
                new Semaphore(properties.maxWaiters()),
                Futures.pool("async"),
                new CompositeTaskDecorator(context),
                ConcurrentHashMap.newKeySet());
    }

    @Bean
    GuardRegistry forgeIdempotencyGuards(
            DeclarationSource declarations,
            CallFactory calls,
            Defaults defaults,
            GlobalSwitch globalSwitch,
            Environment environment,
            ObjectProvider<Integration> integrations) {
        return new GuardRegistry(
                declarations,
                new AnnotationParser(calls, defaults, environment, context),
                integrations.orderedStream().toList(),
                globalSwitch);
    }

    @Bean
    KeyLookup forgeIdempotencyKeyLookup(CallFactory calls, ObjectProvider<GuardRegistry> guards) {
        return new KeyLookup(calls, guards::getObject);
    }

    /** Lazy, as the token service is, so that its making tells that the application uses it. */
    @Bean
    @Lazy
    @ConditionalOnMissingBean
    IdempotentTemplate forgeIdempotencyTemplate(CallFactory calls, GlobalSwitch globalSwitch, GuardedMethods guarded) {
        guarded.noteInUse();
        return new EngineTemplate(calls, globalSwitch);
    }

    @Bean
    @Lazy
    @ConditionalOnMissingBean
    IdempotentTokenService forgeIdempotencyTokenService(
            StoredTokens tokens, CallFactory calls, GlobalSwitch globalSwitch, GuardedMethods guarded) {
        guarded.noteInUse();
        return new TokenService(tokens, calls, globalSwitch);
    }
}
