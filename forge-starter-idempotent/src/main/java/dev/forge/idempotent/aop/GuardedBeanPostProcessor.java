package dev.forge.idempotent.aop;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.Ordered;

/**
 * Checks each bean's declarations at start-up, and ends its proxy's chain with the {@link InnerAdvice}, which no order
 * could put inside {@code @Transactional}.
 */
public final class GuardedBeanPostProcessor
        implements SmartInstantiationAwareBeanPostProcessor, SmartInitializingSingleton, Ordered {

    private final Declarations declarations;
    private final Supplier<Guards> guards;
    private final Advisor inner;
    private final Set<Class<?>> seen = ConcurrentHashMap.newKeySet();
    private final List<Declaration> unchecked = new ArrayList<>();
    private boolean started;

    public GuardedBeanPostProcessor(
            Declarations declarations, Supplier<Guards> guards, Supplier<Adapter.Ledger> ledger) {
        this.declarations = declarations;
        this.guards = guards;
        this.inner = new DefaultPointcutAdvisor(declarations, new InnerAdvice(ledger));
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

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof Advised proxy
                && proxy.indexOf(inner) < 0
                && Arrays.stream(proxy.getAdvisors()).anyMatch(GuardAdvisor.class::isInstance)) {
            proxy.addAdvisor(inner);
        }
        Class<?> beanClass = AopProxyUtils.ultimateTargetClass(bean);
        if (seen.add(beanClass)) {
            check(declarations.in(beanClass), false);
        }
        return bean;
    }

    @Override
    public void afterSingletonsInstantiated() {
        check(List.of(), true);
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
