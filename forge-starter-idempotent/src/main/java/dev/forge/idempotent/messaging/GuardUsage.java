package dev.forge.idempotent.messaging;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.aop.GuardedMethods;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Controller;
import org.springframework.util.function.SingletonSupplier;

/** Whether the application guards anything. If it does not, its containers, templates and binders are left alone. */
public final class GuardUsage implements SmartInitializingSingleton {

    private final ConfigurableListableBeanFactory beans;
    private final Supplier<Boolean> declaredOtherwise = SingletonSupplier.of(this::findOtherUses)::obtain;
    private final List<Runnable> waiting = new ArrayList<>();
    private volatile boolean anyMethod;
    private volatile boolean anyService;

    GuardUsage(ConfigurableListableBeanFactory beans, GuardedMethods methods) {
        this.beans = beans;
        methods.whenAny((method, type) -> true, this::found);
        methods.whenAny(
                (method, type) -> !AnnotatedElementUtils.hasAnnotation(type, Controller.class),
                () -> anyService = true);
    }

    /** Whether there is any guarded code. The answer holds once the application's singletons are made. */
    public boolean exists() {
        return anyMethod || declaredOtherwise.get();
    }

    /** Whether there is any that a listener may call, which a controller's methods are not. */
    public boolean isWithinReachOfListeners() {
        return anyService || declaredOtherwise.get();
    }

    /** Runs the action as soon as guarded code is known to exist, and never if there is none. */
    public void whenItExists(Runnable action) {
        synchronized (waiting) {
            if (!anyMethod) {
                waiting.add(action);
                return;
            }
        }
        action.run();
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (exists()) {
            found();
        }
    }

    private void found() {
        List<Runnable> due;
        synchronized (waiting) {
            anyMethod = true;
            due = List.copyOf(waiting);
            waiting.clear();
        }
        due.forEach(Runnable::run);
    }

    /** The uses that no bean's class shows as a guarded method: the template, and a lambda that is yet to be made. */
    private boolean findOtherUses() {
        return Stream.of(beans.getBeanNamesForType(IdempotentTemplate.class, true, false))
                        .anyMatch(template -> beans.getDependentBeans(template).length > 0)
                || Stream.of(beans.getBeanNamesForType(Object.class, true, false))
                        .anyMatch(name -> holdsTemplate(beans.getType(name, false))
                                || (!beans.containsSingleton(name)
                                        && beans.findAnnotationOnBean(name, Idempotent.class, false) != null));
    }

    /** A lazy bean, or one with a provider of the template, is not yet among the template's dependents. */
    private static boolean holdsTemplate(@Nullable Class<?> type) {
        if (type == null || type.getName().startsWith("java.")) {
            return false;
        }
        try {
            return Stream.of(type.getDeclaredFields())
                            .anyMatch(field ->
                                    field.getGenericType().getTypeName().contains(IdempotentTemplate.class.getName()))
                    || holdsTemplate(type.getSuperclass());
        } catch (NoClassDefFoundError | TypeNotPresentException optional) {
            // Only a library's class has fields of types that are absent.
            return false;
        }
    }
}
