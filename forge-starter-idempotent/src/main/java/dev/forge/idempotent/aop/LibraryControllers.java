package dev.forge.idempotent.aop;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Controller;

/**
 * The controllers that libraries bring, such as springdoc's, which a pointcut for all controllers does not mean. A
 * library declares them in {@code @Bean} methods. One that is found by a scan is the application's, in whatever package.
 */
final class LibraryControllers {

    private final String pointcut;
    private final BeanFactory beans;
    private final Map<Class<?>, Boolean> known = new ConcurrentHashMap<>();

    LibraryControllers(String pointcut, BeanFactory beans) {
        this.pointcut = pointcut;
        this.beans = beans;
    }

    /** False for one whose package the pointcut names. */
    boolean includes(Class<?> type) {
        Boolean included = known.get(type);
        if (included == null) {
            included = AnnotatedElementUtils.hasAnnotation(type, Controller.class)
                    && !pointcut.contains(type.getName().replaceFirst("^([^.]+\\.[^.]+)\\..*", "$1"))
                    && isDeclaredByALibrary(type);
            known.put(type, included);
        }
        return included;
    }

    private boolean isDeclaredByALibrary(Class<?> type) {
        if (!(beans instanceof ConfigurableListableBeanFactory factory) || !AutoConfigurationPackages.has(beans)) {
            return false;
        }
        List<String> own = AutoConfigurationPackages.get(beans);
        return isOutside(own, type.getName())
                && Arrays.stream(factory.getBeanNamesForType(type, true, false))
                        .filter(factory::containsBeanDefinition)
                        .map(factory::getMergedBeanDefinition)
                        .map(definition ->
                                definition instanceof RootBeanDefinition root ? root.getResolvedFactoryMethod() : null)
                        .anyMatch(method -> method != null
                                && isOutside(own, method.getDeclaringClass().getName()));
    }

    private static boolean isOutside(List<String> packages, String className) {
        return packages.stream().noneMatch(name -> className.startsWith(name + "."));
    }
}
