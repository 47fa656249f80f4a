package dev.forge.idempotent.rpc;

import dev.forge.idempotent.caller.ExecutorPostProcessor;
import dev.forge.idempotent.support.Relay;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.aop.target.EmptyTargetSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Puts an advisor on each side of retry advice: the outer one sees each call, and the inner one each attempt. The invocation ties the
 * two together, since an attempt can be on another thread.
 *
 * <p>As a post-processor it has no order, and so comes after all that make proxies. An advisor could not get outside
 * Spring Framework 7's retry, which puts itself first.
 */
public final class RetriedMethods implements SmartInstantiationAwareBeanPostProcessor {

    private static final List<String> ANNOTATIONS = List.of(
            "org.springframework.resilience.annotation.Retryable",
            "org.springframework.retry.annotation.Retryable",
            "io.github.resilience4j.retry.annotation.Retry");

    private static final boolean REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Mono", RetriedMethods.class.getClassLoader());

    private static final String CALL = OutgoingCall.class.getName();

    private static final Pointcut RETRIED = new StaticMethodMatcherPointcut() {
        @Override
        public boolean matches(Method method, Class<?> type) {
            return Stream.of(method, AopUtils.getMostSpecificMethod(method, type), type)
                    .map(element -> MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY))
                    .anyMatch(annotations -> ANNOTATIONS.stream().anyMatch(annotations::isPresent));
        }
    };

    private final Advisor outside = new DefaultPointcutAdvisor(RETRIED, (MethodInterceptor) RetriedMethods::call);
    private final Advisor inside = new DefaultPointcutAdvisor(RETRIED, (MethodInterceptor) RetriedMethods::attempt);

    private final ObjectProvider<ExecutorPostProcessor> executors;
    private final AtomicBoolean found = new AtomicBoolean();

    public RetriedMethods(ObjectProvider<ExecutorPostProcessor> executors) {
        this.executors = executors;
    }

    @Override
    public Object getEarlyBeanReference(Object bean, String name) {
        return postProcessAfterInitialization(bean, name);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(proxy)) {
            // A client of an interface has no target. Its last advice sends the request.
            int end = proxy.getAdvisorCount() - (proxy.getTargetSource() instanceof EmptyTargetSource ? 1 : 0);
            if (end > 0
                    && !proxy.isFrozen()
                    && proxy.indexOf(outside) < 0
                    && AopUtils.canApply(RETRIED, AopUtils.getTargetClass(proxy))) {
                proxy.addAdvisor(end, inside);
                proxy.addAdvisor(0, outside);
                if (!found.getAndSet(true)) {
                    executors.ifAvailable(all -> all.carry(Attempt::carry));
                }
            }
        }
        return bean;
    }

    private static @Nullable Object call(MethodInvocation invocation) throws Throwable {
        ((ProxyMethodInvocation) invocation).setUserAttribute(CALL, new OutgoingCall());
        return invocation.proceed();
    }

    private static @Nullable Object attempt(MethodInvocation invocation) throws Throwable {
        OutgoingCall call =
                (OutgoingCall) Objects.requireNonNull(((ProxyMethodInvocation) invocation).getUserAttribute(CALL));
        Method method = invocation.getMethod();
        String what = ClassUtils.getQualifiedMethodName(method);
        Object value = new Attempt(call.id(null, what)).run(invocation::proceed);
        Object followed = REACTOR ? Resubscriptions.asAttempts(value, call, what) : value;
        return method.getReturnType().isInstance(followed) ? followed : value;
    }

    /** A reactive method is called once, and retried by subscribing again. */
    private static final class Resubscriptions {

        static @Nullable Object asAttempts(@Nullable Object value, OutgoingCall call, String what) {
            Function<ContextView, Attempt> begin =
                    context -> new Attempt(call.id(context.getOrDefault(Attempt.class, null), what) + " subscribed");
            if (value instanceof Mono<?> mono) {
                return Mono.deferContextual(context -> {
                    Attempt attempt = begin.apply(context);
                    return Relay.within(Attempt.IN_OPERATORS, attempt, mono)
                            .contextWrite(Context.of(Attempt.class, attempt));
                });
            }
            if (value instanceof Flux<?> flux) {
                return Flux.deferContextual(context -> {
                    Attempt attempt = begin.apply(context);
                    return Relay.within(Attempt.IN_OPERATORS, attempt, flux)
                            .contextWrite(Context.of(Attempt.class, attempt));
                });
            }
            return value;
        }
    }
}
