package dev.forge.idempotent.aop;

import dev.forge.idempotent.call.Ledger;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.ClassUtils;

/**
 * Puts a guarded proxy's advice in the order that the guard needs. No number could: Shiro's checks and
 * {@code @Transactional} both have the lowest precedence, and the guard belongs between them.
 *
 * <p>As a post-processor it has no order, and so also sees the proxies that later ones add.
 */
public final class AdviceChain implements SmartInstantiationAwareBeanPostProcessor {

    private static final List<String> SECURITY =
            List.of("org.springframework.security.", "org.apache.shiro.", "cn.dev33.satoken.");

    private final DeclarationSource declarations;
    private final Advisor inner;
    private final boolean orderIsSet;

    public AdviceChain(DeclarationSource declarations, Supplier<Ledger> ledger, boolean orderIsSet) {
        this.declarations = declarations;
        this.inner = new DefaultPointcutAdvisor(declarations, new InnerAdvice(ledger));
        this.orderIsSet = orderIsSet;
    }

    @Override
    public Object getEarlyBeanReference(Object bean, String name) {
        return postProcessAfterInitialization(bean, name);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        arrange(bean);
        return bean;
    }

    /** Returns whether the bean is behind the guard. */
    boolean arrange(@Nullable Object bean) {
        if (!(bean instanceof Advised proxy)) {
            return false;
        }
        boolean guardedWithin = arrange(AopProxyUtils.getSingletonTarget(proxy));
        Advisor guard = Arrays.stream(proxy.getAdvisors())
                .filter(GuardAdvisor.class::isInstance)
                .findFirst()
                .orElse(null);
        if (guard == null) {
            return guardedWithin;
        }
        if (guardedWithin) {
            // Shiro's set-up adds a second proxy creator. The inner guard would reject each call that the outer let in.
            proxy.removeAdvisor(guard);
        } else if (proxy.indexOf(inner) < 0) {
            place(guard, proxy);
            watchMethods(guard, proxy);
            check(proxy);
        }
        return true;
    }

    private void place(Advisor guard, Advised proxy) {
        // A replay would skip a check that stands inside the guard.
        inside(guard, proxy).filter(AdviceChain::isSecurity).forEach(check -> moveBefore(guard, check, proxy));
        int index = proxy.indexOf(guard);
        if (!orderIsSet && index > 0 && isTransaction(proxy.getAdvisors()[index - 1])) {
            moveBefore(proxy.getAdvisors()[index - 1], guard, proxy);
        }
    }

    private void watchMethods(Advisor guard, Advised proxy) {
        List<Advisor> others =
                inside(guard, proxy).filter(advisor -> !isTransaction(advisor)).toList();
        if (!others.isEmpty()) {
            Pointcut wrapped = new StaticMethodMatcherPointcut() {
                @Override
                public boolean matches(Method method, Class<?> type) {
                    return declarations.matches(method, type)
                            && others.stream().anyMatch(advisor -> applies(advisor, method, type));
                }
            };
            Function<MethodInterceptor, Advisor> advisorOf = advice -> new DefaultPointcutAdvisor(wrapped, advice);
            proxy.addAdvisor(proxy.indexOf(guard) + 1, advisorOf.apply(AttemptTracker::aroundAll));
            inside(guard, proxy)
                    .filter(AdviceChain::isTransaction)
                    .findFirst()
                    .ifPresent(transaction -> proxy.addAdvisor(
                            proxy.indexOf(transaction), advisorOf.apply(AttemptTracker::aroundCommit)));
            proxy.addAdvisor(advisorOf.apply(AttemptTracker::aroundEach));
        }
        proxy.addAdvisor(inner);
    }

    private void check(Advised proxy) {
        Class<?> type = AopProxyUtils.ultimateTargetClass(proxy);
        for (Declaration declaration : declarations.annotatedIn(type)) {
            Method method = declaration.method();
            if (AopUtils.isJdkDynamicProxy(proxy)
                    && !declaration.implicit()
                    && Arrays.stream(proxy.getProxiedInterfaces())
                            .flatMap(api -> Arrays.stream(api.getMethods()))
                            .noneMatch(offered -> declarations.declares(offered, declaration))) {
                throw declaration.fault(
                        "the bean has an interface proxy, and no interface has this method. Add it to one, or set"
                                + " spring.aop.proxy-target-class=true.",
                        null);
            }
            if (within(proxy).anyMatch(advisor -> isSecurity(advisor) && applies(advisor, method, type))) {
                throw declaration.fault(
                        "its security check is in a proxy of its own inside the guard, so a replay would skip it."
                                + " Declare that advisor as a bean, and leave the proxy to Spring.",
                        null);
            }
        }
    }

    /** The advisors of the proxies that this one wraps. */
    private static Stream<Advisor> within(Advised proxy) {
        return AopProxyUtils.getSingletonTarget(proxy) instanceof Advised target
                ? Stream.concat(Arrays.stream(target.getAdvisors()), within(target))
                : Stream.empty();
    }

    private static Stream<Advisor> inside(Advisor guard, Advised proxy) {
        return Arrays.stream(proxy.getAdvisors()).skip(proxy.indexOf(guard) + 1L);
    }

    private static void moveBefore(Advisor mark, Advisor moved, Advised proxy) {
        proxy.removeAdvisor(moved);
        proxy.addAdvisor(proxy.indexOf(mark), moved);
    }

    private static boolean applies(Advisor advisor, Method method, Class<?> type) {
        return !(advisor instanceof PointcutAdvisor selective)
                || (selective.getPointcut().getClassFilter().matches(type)
                        && selective.getPointcut().getMethodMatcher().matches(method, type));
    }

    /** The advisor's class is looked at first, because asking Spring Security's for its advice would create beans too early. */
    private static boolean isSecurity(Advisor advisor) {
        return isOfSecurity(advisor.getClass()) || isOfSecurity(classOf(advisor.getAdvice()));
    }

    private static boolean isOfSecurity(Class<?> type) {
        return Stream.concat(
                        Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass),
                        ClassUtils.getAllInterfacesForClassAsSet(type).stream())
                .anyMatch(each -> SECURITY.stream().anyMatch(each.getName()::startsWith));
    }

    private static Class<?> classOf(Advice advice) {
        return advice instanceof AbstractAspectJAdvice aspect
                ? aspect.getAspectJAdviceMethod().getDeclaringClass()
                : advice.getClass();
    }

    private static boolean isTransaction(Advisor advisor) {
        return !isSecurity(advisor) && advisor.getAdvice() instanceof TransactionInterceptor;
    }
}
