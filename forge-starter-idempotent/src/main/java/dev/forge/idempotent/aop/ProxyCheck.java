package dev.forge.idempotent.aop;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.PriorityOrdered;

/**
 * Finds the annotated beans that got no proxy, such as those that a post-processor needed before Spring could make any.
 * It watches beans being made, and does not search the finished context, where a test's mocks have no proxy either.
 */
public final class ProxyCheck implements BeanFactoryPostProcessor, PriorityOrdered {

    private final Supplier<DeclarationSource> declarations;
    private final Map<String, Class<?>> made = new ConcurrentHashMap<>();
    private final Set<String> guarded = ConcurrentHashMap.newKeySet();
    private volatile boolean checked;

    public ProxyCheck(Supplier<DeclarationSource> declarations) {
        this.declarations = declarations;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        for (String name : beans.getSingletonNames()) {
            Object bean = beans.getSingleton(name);
            if (bean != null) {
                made.put(name, bean.getClass());
            }
        }
        // Added here, it also sees a lambda that is made too early for a proxy, and the check then finds that.
        beans.addBeanPostProcessor(new LambdaBeans(beans, declarations));
        beans.addBeanPostProcessor(new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (!checked) {
                    made.put(name, bean.getClass());
                }
                return bean;
            }
        });
    }

    void noteGuarded(String name) {
        if (!checked) {
            guarded.add(name);
        }
    }

    void check(ConfigurableListableBeanFactory beans) {
        made.forEach((name, type) -> {
            if (!beans.isCurrentlyInCreation(name) && !guarded.contains(name)) {
                declarations.get().annotatedIn(type).stream().findFirst().ifPresent(declaration -> {
                    throw declaration.fault(
                            "the bean '" + name + "' has no proxy. Spring gives none to a bean that a"
                                    + " BeanPostProcessor needs, to an aspect, or to an object that was registered"
                                    + " ready-made. Inject it with @Lazy where it is needed early, or move the method"
                                    + " to an ordinary bean.",
                            null);
                });
            }
        });
        checked = true;
        made.clear();
        guarded.clear();
    }
}
