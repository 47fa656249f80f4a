package dev.forge.idempotent.rpc.http;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.rpc.OutgoingCall;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.aop.target.EmptyTargetSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;

/**
 * Makes the client bean of an {@code @HttpExchange} interface send a key from its {@code @Idempotent} methods. Advice on
 * the bean cannot reach the request, so it sets a thread-local mark, which the HTTP client turns into a request attribute.
 */
final class SharedInterfaces implements BeanPostProcessor {

    /** The attribute of a request that is to have a key. */
    static final String MARKED = SharedInterfaces.class.getName();

    private static final String HTTP_EXCHANGE = "org.springframework.web.service.annotation.HttpExchange";
    private static final ThreadLocal<@Nullable OutgoingCall> MARK = new ThreadLocal<>();

    private static final Pointcut GUARDED_EXCHANGE = new StaticMethodMatcherPointcut() {
        @Override
        public boolean matches(Method method, Class<?> type) {
            MergedAnnotations own = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
            return own.isPresent(HTTP_EXCHANGE)
                    && (own.isPresent(Idempotent.class)
                            || MergedAnnotations.from(method.getDeclaringClass(), SearchStrategy.TYPE_HIERARCHY)
                                    .isPresent(Idempotent.class));
        }
    };

    private final Advisor marking =
            new DefaultPointcutAdvisor(GUARDED_EXCHANGE, (MethodInterceptor) SharedInterfaces::mark);

    static boolean isOne(Class<?> type) {
        return type.isInterface() && AopUtils.canApply(GUARDED_EXCHANGE, type);
    }

    /** Only the first request takes the mark, so one that an interceptor makes for an access token gets no key. */
    static void moveMarkTo(Map<String, Object> attributes) {
        OutgoingCall call = MARK.get();
        if (call != null) {
            MARK.remove();
            attributes.put(MARKED, call);
        }
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        for (Object layer = bean; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(proxy)) {
            if (proxy.getTargetSource() instanceof EmptyTargetSource
                    && proxy.indexOf(marking) < 0
                    && Arrays.stream(proxy.getProxiedInterfaces()).anyMatch(SharedInterfaces::isOne)) {
                // Inside any retry, so that each attempt is marked. The last advice sends the request.
                proxy.addAdvisor(proxy.getAdvisorCount() - 1, marking);
            }
        }
        return bean;
    }

    private static @Nullable Object mark(MethodInvocation invocation) throws Throwable {
        MARK.set(new OutgoingCall());
        try {
            return invocation.proceed();
        } finally {
            MARK.remove();
        }
    }
}
