package dev.forge.idempotent.aop;

import dev.forge.idempotent.Idempotent;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ReflectionUtils;

/** Applies the annotation of a {@code @Bean} method to the lambda that it returns, which cannot have one itself. */
record LambdaBeans(ConfigurableListableBeanFactory beans, Supplier<DeclarationSource> declarations)
        implements BeanPostProcessor {

    private static final List<Class<?>> FUNCTIONS =
            List.of(Consumer.class, Function.class, BiConsumer.class, BiFunction.class);

    /** The method of the function that this {@code @Bean} method makes, or null if it is no such method. */
    static @Nullable Method functionMadeBy(Method factory) {
        return FUNCTIONS.stream()
                .filter(type -> type.isAssignableFrom(factory.getReturnType())
                        && AnnotatedElementUtils.hasAnnotation(factory, Bean.class))
                .flatMap(type -> List.of(type.getMethods()).stream())
                .filter(method -> !method.isDefault())
                .findFirst()
                .orElse(null);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        Method factory = beans.containsBeanDefinition(name)
                        && beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition
                ? definition.getResolvedFactoryMethod()
                : null;
        Method method = factory == null ? null : functionMadeBy(factory);
        if (factory == null || method == null || !method.getDeclaringClass().isInstance(bean)) {
            return bean;
        }
        Idempotent annotation = AnnotatedElementUtils.findMergedAnnotation(factory, Idempotent.class);
        if (annotation == null) {
            return bean;
        }
        Declaration written = new Declaration(method, bean.getClass(), annotation, false, factory);
        check(written);
        Object own = inClassOfItsOwn(bean);
        declarations.get().add(new Declaration(method, own.getClass(), annotation, false, factory));
        return own;
    }

    private static void check(Declaration lambda) {
        if (!lambda.beanClass().isSynthetic()) {
            throw lambda.fault("this @Bean method returns no lambda. Annotate the method of the bean's class.", null);
        }
        for (ResolvableType type :
                lambda.beanType().as(lambda.method().getDeclaringClass()).getGenerics()) {
            if (Future.class.isAssignableFrom(type.toClass())
                    || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type.toClass()) != null) {
                throw lambda.fault(
                        "its lambda takes or returns a stream or a future, whose end cannot be seen. Handle one value"
                                + " in each call, and return when the work is done.",
                        null);
            }
        }
    }

    /**
     * Guards are found by class, and two beans that one helper method has made are lambdas of the same class. Each class
     * loader has its own proxy classes.
     */
    private static Object inClassOfItsOwn(Object lambda) {
        Class<?>[] interfaces = lambda.getClass().getInterfaces();
        return Proxy.newProxyInstance(
                new ClassLoader(lambda.getClass().getClassLoader()) {},
                interfaces,
                (proxy, method, arguments) -> ReflectionUtils.isEqualsMethod(method)
                        ? proxy == arguments[0]
                        : AopUtils.invokeJoinpointUsingReflection(lambda, method, arguments));
    }
}
