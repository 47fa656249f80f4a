package dev.forge.idempotent.aop;

import dev.forge.idempotent.Idempotent;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.aspectj.AspectJExpressionPointcut;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the methods to guard: by an annotation of their own, by their class's, or by {@code idempotent.pointcut}. */
public final class DeclarationSource extends StaticMethodMatcherPointcut {

    private static final String DUBBO_STUB = "org.apache.dubbo.rpc.service.Destroyable";
    private static final String FEIGN_CLIENT = "org.springframework.cloud.openfeign.FeignClient";
    private static final String HTTP_EXCHANGE = "org.springframework.web.service.annotation.HttpExchange";
    private static final Idempotent DEFAULTS =
            MergedAnnotation.of(Idempotent.class).synthesize();

    /** Spring calls the interfaces of these packages on a bean. An annotation on the class does not guard such callbacks. */
    private static final List<String> CALLBACK_PACKAGES =
            List.of("org.springframework.beans.", "org.springframework.core.");

    private final @Nullable AspectJExpressionPointcut pointcut;
    private final LibraryControllers libraries;
    private final Map<Class<?>, Boolean> annotated = new ConcurrentHashMap<>();
    private final Map<Class<?>, Declaration> lambdas = new ConcurrentHashMap<>();

    public DeclarationSource(String expression, BeanFactory beans) {
        libraries = new LibraryControllers(expression, beans);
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
        setClassFilter(this::isCandidate);
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return find(method, targetClass) != null;
    }

    /** Takes in a lambda's declaration, which its class does not show. */
    void add(Declaration lambda) {
        lambdas.put(lambda.beanClass(), lambda);
        annotated.put(lambda.beanClass(), true);
    }

    /** Every declaration in a bean's class, also those that no proxy can reach. */
    public List<Declaration> in(Class<?> beanClass) {
        if (!isCandidate(beanClass)) {
            return List.of();
        }
        return Arrays.stream(ReflectionUtils.getUniqueDeclaredMethods(beanClass, ReflectionUtils.USER_DECLARED_METHODS))
                .map(method -> find(method, beanClass))
                .filter(Objects::nonNull)
                .toList();
    }

    /** As {@link #in}, without what the pointcut alone selects. */
    List<Declaration> annotatedIn(Class<?> type) {
        return isAnnotated(type)
                ? in(type).stream().filter(DeclarationSource::isWritten).toList()
                : List.of();
    }

    @SuppressWarnings("ReferenceEquality") // A bare annotation equals the defaults.
    private static boolean isWritten(Declaration declaration) {
        return declaration.annotation() != DEFAULTS;
    }

    /** Whether a call of an interface's method ends in the declared one. */
    boolean declares(Method offered, Declaration declaration) {
        return declared(offered, declaration.beanClass()).equals(declaration.method());
    }

    @Nullable
    Declaration find(Method invoked, Class<?> targetClass) {
        Class<?> beanClass = ClassUtils.getUserClass(targetClass);
        Method method = declared(invoked, beanClass);
        Declaration lambda = lambdas.get(beanClass);
        if (lambda != null) {
            return lambda.method().equals(method) ? lambda : null;
        }
        Idempotent own = AnnotatedElementUtils.findMergedAnnotation(method, Idempotent.class);
        if (own != null) {
            return LambdaBeans.functionMadeBy(method) == null ? new Declaration(method, beanClass, own, false) : null;
        }
        Idempotent ofClass = AnnotatedElementUtils.findMergedAnnotation(method.getDeclaringClass(), Idempotent.class);
        if (ofClass == null
                && pointcut != null
                && !isFrameworks(beanClass)
                && !AnnotatedElementUtils.hasAnnotation(method, Bean.class)
                && pointcut.getClassFilter().matches(beanClass)
                && pointcut.matches(method, beanClass)
                && !libraries.includes(beanClass)) {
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

    private boolean isCandidate(Class<?> type) {
        return (isAnnotated(type) || (pointcut != null && !isFrameworks(type))) && !isClientStub(type);
    }

    private boolean isAnnotated(Class<?> type) {
        Boolean known = annotated.get(type);
        if (known == null) {
            known = hasAnnotation(type);
            annotated.put(type, known);
        }
        return known;
    }

    /** Looks at each class and interface once, since most beans share most of theirs. */
    private boolean hasAnnotation(Class<?> type) {
        if (type.getName().startsWith("java.")) {
            return false;
        }
        try {
            return Stream.<AnnotatedElement>concat(Stream.of(type), Arrays.stream(type.getDeclaredMethods()))
                            .anyMatch(element -> MergedAnnotations.from(element).isPresent(Idempotent.class))
                    || Stream.concat(Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()))
                            .anyMatch(this::isAnnotated);
        } catch (NoClassDefFoundError optional) {
            // A library's class can name what is absent. Spring could not make an annotated bean of it either.
            return false;
        }
    }

    /** The JDK's, Spring's and our classes, which a wide pointcut must not guard. Applications that began as one of Spring's samples keep its package. */
    private static boolean isFrameworks(Class<?> type) {
        String name = type.getName();
        return name.startsWith("java.")
                || (name.startsWith("org.springframework.") && !name.startsWith("org.springframework.samples."))
                || isOurs(type);
    }

    /** A remote client shares an annotated interface with its server, and the guard belongs to the server. */
    private static boolean isClientStub(Class<?> type) {
        return ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                .anyMatch(api -> api.getName().equals(DUBBO_STUB) || (Proxy.isProxyClass(type) && isHttpApi(api)));
    }

    private static boolean isHttpApi(Class<?> api) {
        return MergedAnnotations.from(api).isPresent(FEIGN_CLIENT)
                || Arrays.stream(api.getMethods())
                        .anyMatch(method -> MergedAnnotations.from(method).isPresent(HTTP_EXCHANGE));
    }

    private static boolean isOurs(Class<?> type) {
        return type.getName().startsWith(Idempotent.class.getPackageName())
                && Objects.equals(type.getProtectionDomain(), DeclarationSource.class.getProtectionDomain());
    }

    private static boolean isBusinessMethod(Method method, Class<?> beanClass) {
        int modifiers = method.getModifiers();
        if (Modifier.isStatic(modifiers)
                || Modifier.isPrivate(modifiers)
                || method.isSynthetic()
                || ReflectionUtils.isObjectMethod(method)) {
            return false;
        }
        return !isCallback(method, ClassUtils.getAllInterfacesForClass(beanClass));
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
