package dev.forge.idempotent.aop;

import dev.forge.idempotent.Idempotent;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.aspectj.AspectJExpressionPointcut;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the methods to guard: by an annotation of their own, by their class's, or by {@code idempotent.pointcut}. */
public final class Declarations extends StaticMethodMatcherPointcut {

    private static final String DUBBO_STUB = "org.apache.dubbo.rpc.service.Destroyable";
    private static final String FEIGN_CLIENT = "org.springframework.cloud.openfeign.FeignClient";
    private static final Idempotent DEFAULTS =
            MergedAnnotation.of(Idempotent.class).synthesize();

    /** The container calls these through the proxy, and they are nobody's operation. */
    private static final List<String> CALLBACK_PACKAGES =
            List.of("org.springframework.beans.", "org.springframework.core.");

    private final @Nullable AspectJExpressionPointcut pointcut;

    public Declarations(String expression, BeanFactory beans) {
        if (expression.isBlank()) {
            pointcut = null;
        } else {
            pointcut = new AspectJExpressionPointcut();
            pointcut.setExpression(expression);
            pointcut.setBeanFactory(beans);
            try {
                pointcut.getPointcutExpression();
            } catch (RuntimeException e) {
                throw new IllegalStateException(
                        "idempotent.pointcut is not a valid AspectJ expression: " + e.getMessage(), e);
            }
        }
        setClassFilter(Declarations::isCandidate);
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return find(method, targetClass) != null;
    }

    /** Every declaration in a bean's class, also those that no proxy can reach. */
    List<Declaration> in(Class<?> beanClass) {
        if (!isCandidate(beanClass)) {
            return List.of();
        }
        return Arrays.stream(ReflectionUtils.getUniqueDeclaredMethods(beanClass, ReflectionUtils.USER_DECLARED_METHODS))
                .map(method -> find(method, beanClass))
                .filter(Objects::nonNull)
                .toList();
    }

    @Nullable
    Declaration find(Method invoked, Class<?> targetClass) {
        Class<?> beanClass = ClassUtils.getUserClass(targetClass);
        Method method = declared(invoked, beanClass);
        Idempotent own = AnnotatedElementUtils.findMergedAnnotation(method, Idempotent.class);
        if (own != null) {
            return new Declaration(method, beanClass, own, false);
        }
        Idempotent ofClass = AnnotatedElementUtils.findMergedAnnotation(method.getDeclaringClass(), Idempotent.class);
        if (ofClass == null
                && pointcut != null
                && !isOurs(beanClass)
                && pointcut.getClassFilter().matches(beanClass)
                && pointcut.matches(method, beanClass)) {
            ofClass = DEFAULTS;
        }
        return ofClass != null && isBusinessMethod(method, beanClass)
                ? new Declaration(method, beanClass, ofClass, true)
                : null;
    }

    private static Method declared(Method invoked, Class<?> beanClass) {
        return Proxy.isProxyClass(beanClass) || beanClass.isHidden()
                ? ClassUtils.getInterfaceMethodIfPossible(invoked, beanClass)
                : AopUtils.getMostSpecificMethod(invoked, beanClass);
    }

    private static boolean isCandidate(Class<?> type) {
        String name = type.getName();
        return !name.startsWith("org.springframework.") && !name.startsWith("java.") && !isClientStub(type);
    }

    /** A remote client shares an annotated interface with its server, and the guard belongs to the server. */
    private static boolean isClientStub(Class<?> type) {
        return ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                .anyMatch(api -> api.getName().equals(DUBBO_STUB)
                        || (Proxy.isProxyClass(type)
                                && MergedAnnotations.from(api).isPresent(FEIGN_CLIENT)));
    }

    private static boolean isOurs(Class<?> type) {
        return type.getName().startsWith(Idempotent.class.getPackageName())
                && Objects.equals(type.getProtectionDomain(), Declarations.class.getProtectionDomain());
    }

    private static boolean isBusinessMethod(Method method, Class<?> beanClass) {
        int modifiers = method.getModifiers();
        if (Modifier.isStatic(modifiers)
                || Modifier.isPrivate(modifiers)
                || method.isSynthetic()
                || ReflectionUtils.isObjectMethod(method)) {
            return false;
        }
        return !isCallback(
                method, ClassUtils.getAllInterfacesForClassAsSet(beanClass).toArray(Class<?>[]::new));
    }

    private static boolean isCallback(Method method, Class<?>[] interfaces) {
        return Arrays.stream(interfaces).anyMatch(type -> {
            String name = type.getName();
            boolean container = CALLBACK_PACKAGES.stream().anyMatch(name::startsWith)
                    || name.endsWith("Lifecycle")
                    || type == AutoCloseable.class;
            return container
                    ? ClassUtils.hasMethod(type, method.getName(), method.getParameterTypes())
                    : isCallback(method, type.getInterfaces());
        });
    }
}
