package dev.forge.idempotent.aop;

import dev.forge.idempotent.support.Supertypes;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.Ordered;

/** Checks each bean's declarations at start-up, and that the bean is behind the guard. */
public final class GuardedBeanPostProcessor
        implements SmartInstantiationAwareBeanPostProcessor, SmartInitializingSingleton, Ordered {

    private final DeclarationSource declarations;
    private final GuardedMethods known;
    private final Supplier<GuardRegistry> guards;
    private final AdviceChain chain;
    private final ProxyCheck proxies;
    private final ConfigurableListableBeanFactory beans;
    private final Set<Class<?>> seen = ConcurrentHashMap.newKeySet();
    private final List<Declaration> unchecked = new ArrayList<>();
    private boolean started;

    public GuardedBeanPostProcessor(
            DeclarationSource declarations,
            GuardedMethods known,
            Supplier<GuardRegistry> guards,
            AdviceChain chain,
            ProxyCheck proxies,
            ConfigurableListableBeanFactory beans) {
        this.declarations = declarations;
        this.known = known;
        this.guards = guards;
        this.chain = chain;
        this.proxies = proxies;
        this.beans = beans;
    }

    /** After the proxy is made, and before the post-processors that hand it to listener containers. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 1;
    }

    @Override
    public Object getEarlyBeanReference(Object bean, String name) {
        return postProcessAfterInitialization(bean, name);
    }

    /** Comes before Spring's attempt at a proxy, whose failure would not name the annotation. */
    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        Class<?> type = bean.getClass();
        if (Modifier.isFinal(type.getModifiers()) && type.getInterfaces().length == 0) {
            declarations.annotatedIn(type).stream().findFirst().ifPresent(declaration -> {
                throw declaration.fault("its class is final, so no proxy can guard it. Remove that modifier.", null);
            });
        }
        return bean;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (chain.arrange(bean)) {
            proxies.noteGuarded(name);
        }
        Class<?> beanClass = AopProxyUtils.ultimateTargetClass(bean);
        if (seen.add(beanClass)) {
            check(known.addAllIn(beanClass), false);
        }
        if (Supertypes.isAny(beanClass, "org.quartz.JobDetail")
                && new BeanWrapperImpl(bean).getPropertyValue("jobClass") instanceof Class<?> job) {
            check(declarations.annotatedIn(job), false);
        }
        return bean;
    }

    @Override
    public void afterSingletonsInstantiated() {
        check(List.of(), true);
        proxies.check(beans);
        for (String name : beans.getBeanDefinitionNames()) {
            if (!beans.containsSingleton(name) && !beans.getBeanDefinition(name).isAbstract()) {
                checkAhead(beans.getType(name, false));
            }
        }
    }

    /** A lazy bean or a prototype is made after the start, which would be late to learn of a fault. */
    private void checkAhead(@Nullable Class<?> type) {
        if (type != null && !Modifier.isAbstract(type.getModifiers())) {
            known.addAllIn(type);
            declarations.annotatedIn(type).forEach(declaration -> guards.get().checkAhead(declaration));
        }
    }

    /** Checks wait until the beans that they need can be made. */
    private void check(List<Declaration> found, boolean starting) {
        List<Declaration> due;
        synchronized (unchecked) {
            started |= starting;
            unchecked.addAll(found);
            due = started ? List.copyOf(unchecked) : List.of();
            unchecked.subList(0, due.size()).clear();
        }
        due.forEach(declaration -> guards.get().of(declaration));
    }
}
