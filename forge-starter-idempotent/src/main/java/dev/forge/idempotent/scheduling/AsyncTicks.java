package dev.forge.idempotent.scheduling;

import dev.forge.idempotent.aop.GuardedMethods;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;

/**
 * Takes a tick past {@code @Async} in a guarded bean, on any executor, as an attribute of the invocation. It has no
 * order, and so comes after the post-processors that make proxies.
 */
record AsyncTicks(GuardedMethods guarded) implements BeanPostProcessor {

    private static final String TICK = Tick.class.getName();

    private static final MethodInterceptor BEFORE = call -> {
        ((ProxyMethodInvocation) call).setUserAttribute(TICK, Tick.current());
        return call.proceed();
    };

    private static final MethodInterceptor AFTER =
            call -> Tick.asCurrent((Tick) ((ProxyMethodInvocation) call).getUserAttribute(TICK), call::proceed);

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(proxy)) {
            for (int i = proxy.getAdvisorCount() - 1; i >= 0; i--) {
                if (proxy.getAdvisors()[i] instanceof AsyncAnnotationAdvisor async
                        && guarded.existIn(AopProxyUtils.ultimateTargetClass(bean))) {
                    Pointcut methods = async.getPointcut();
                    proxy.addAdvisor(i + 1, new DefaultPointcutAdvisor(methods, AFTER));
                    proxy.addAdvisor(i, new DefaultPointcutAdvisor(methods, BEFORE));
                }
            }
        }
        return bean;
    }
}
