package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.aop.AdviceChain;
import dev.forge.idempotent.aop.DeclarationSource;
import dev.forge.idempotent.aop.GuardAdvisor;
import dev.forge.idempotent.aop.GuardRegistry;
import dev.forge.idempotent.aop.GuardedBeanPostProcessor;
import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.aop.ProxyCheck;
import dev.forge.idempotent.call.Ledger;
import dev.forge.idempotent.call.transaction.NestedTransactions;
import java.util.function.Supplier;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.function.SingletonSupplier;

/** The aspect's beans. They are made before all others, so they bind their own properties and look the rest up late. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(AspectConfiguration.ProxyCreator.class)
final class AspectConfiguration {

    private AspectConfiguration() {}

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static DeclarationSource forgeIdempotencyDeclarations(Environment environment, BeanFactory beans) {
        return new DeclarationSource(properties(environment).pointcut(), beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static GuardAdvisor forgeIdempotencyAdvisor(
            DeclarationSource declarations, Environment environment, BeanFactory beans) {
        return new GuardAdvisor(
                declarations,
                late(beans, GuardRegistry.class),
                properties(environment).order());
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AdviceChain forgeIdempotencyAdviceChain(
            DeclarationSource declarations, Environment environment, BeanFactory beans) {
        boolean orderIsSet =
                Binder.get(environment).bind("idempotent.order", Integer.class).isBound();
        return new AdviceChain(declarations, late(beans, Ledger.class), orderIsSet);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static GuardedMethods forgeIdempotencyGuardedMethods(DeclarationSource declarations, Environment environment) {
        GuardedMethods guarded = new GuardedMethods(declarations);
        // Such an application asks for the template in the middle of a request, which would be late to learn of it.
        if (environment.getProperty("spring.main.lazy-initialization", Boolean.class, false)) {
            guarded.noteInUse();
        }
        return guarded;
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ProxyCheck forgeIdempotencyProxyCheck(BeanFactory beans) {
        return new ProxyCheck(late(beans, DeclarationSource.class));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static GuardedBeanPostProcessor forgeIdempotencyPostProcessor(
            DeclarationSource declarations,
            GuardedMethods known,
            AdviceChain chain,
            ProxyCheck proxies,
            ConfigurableListableBeanFactory beans) {
        return new GuardedBeanPostProcessor(
                declarations, known, late(beans, GuardRegistry.class), chain, proxies, beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static NestedTransactions forgeIdempotencyNestedTransactions() {
        return new NestedTransactions();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LibraryCheck forgeIdempotencyLibraryCheck(ConfigurableListableBeanFactory beans) {
        return new LibraryCheck(beans.getBeanClassLoader());
    }

    private static IdempotentProperties properties(Environment environment) {
        return Binder.get(environment).bindOrCreate("idempotent", IdempotentProperties.class);
    }

    private static <T> Supplier<T> late(BeanFactory beans, Class<T> type) {
        return SingletonSupplier.of(() -> beans.getBean(type))::obtain;
    }

    /** Boot registers one too, unless {@code spring.aop.auto} is off. */
    static final class ProxyCreator implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
