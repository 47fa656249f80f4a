package dev.forge.idempotent.web.form;

import static org.springframework.web.servlet.support.RequestContextUtils.REQUEST_DATA_VALUE_PROCESSOR_BEAN_NAME;

import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.web.HandlerRegistry;
import dev.forge.idempotent.web.WebFramework;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Objects;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.NativeDetector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.servlet.support.RequestDataValueProcessor;

/**
 * Has views use a {@link TokenFieldProcessor}, if a handler takes a token. Views look one processor up by its name, so
 * one that has that name already, as Spring Security's does, is wrapped.
 */
public record TokenFieldRegistrar(ConfigurableListableBeanFactory beans, GuardedMethods guarded)
        implements BeanPostProcessor, SmartInitializingSingleton {

    private static final String NAME = REQUEST_DATA_VALUE_PROCESSOR_BEAN_NAME;

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!name.equals(NAME) || !(bean instanceof RequestDataValueProcessor own) || !anyHandlerTakesAToken()) {
            return bean;
        }
        TokenFieldProcessor wrapper = around(own);
        if (Modifier.isFinal(own.getClass().getModifiers()) || NativeDetector.inNativeImage()) {
            return wrapper;
        }
        // The application may inject it by its class.
        ProxyFactory sameClass = new ProxyFactory(own);
        sameClass.setProxyTargetClass(true);
        sameClass.addAdvice((MethodInterceptor) call -> {
            var method = ClassUtils.getMethodIfAvailable(
                    RequestDataValueProcessor.class,
                    call.getMethod().getName(),
                    call.getMethod().getParameterTypes());
            return method == null
                    ? call.proceed()
                    : AopUtils.invokeJoinpointUsingReflection(wrapper, method, call.getArguments());
        });
        return sameClass.getProxy(beans.getBeanClassLoader());
    }

    @Override
    public void afterSingletonsInstantiated() {
        guarded.whenAny(
                (method, type) -> HandlerRegistry.isMapped(method, type) && TokenForms.takesToken(method, type), () -> {
                    if (!beans.containsBean(NAME)) {
                        beans.registerSingleton(NAME, around(null));
                    }
                });
    }

    /** The controllers may not have been made yet. */
    private boolean anyHandlerTakesAToken() {
        return Arrays.stream(beans.getBeanNamesForType(Object.class, true, false))
                .map(name -> beans.getType(name, false))
                .filter(Objects::nonNull)
                .map(ClassUtils::getUserClass)
                .filter(type -> AnnotatedElementUtils.hasAnnotation(type, Controller.class) && guarded.existIn(type))
                .anyMatch(type -> Arrays.stream(ReflectionUtils.getAllDeclaredMethods(type))
                        .anyMatch(method -> TokenForms.takesToken(method, type)));
    }

    TokenFieldProcessor around(@Nullable RequestDataValueProcessor own) {
        return new TokenFieldProcessor(
                own,
                SingletonSupplier.of(
                        () -> new TokenForms(beans.getBean(WebFramework.class).mappings())),
                () -> beans.getBean(IdempotentTokenService.class).issue());
    }
}
