package dev.forge.idempotent.messaging;

import dev.forge.idempotent.engine.GlobalSwitch;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.NativeDetector;

/**
 * Hooks into one broker's listener containers before any of them starts.
 *
 * @param <C> the broker's kind of container
 */
public abstract class ContainerHook<C> implements SmartLifecycle, BeanPostProcessor {

    private static final Log log = LogFactory.getLog(ContainerHook.class);

    protected final ApplicationContext context;
    protected final Supplier<Stream<?>> registered;
    private final Class<C> containerType;
    private final Class<?> registryType;
    private final Set<C> hooked = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    private volatile boolean running;

    /** For a broker whose containers are all beans. */
    protected ContainerHook(ApplicationContext context, Class<C> containerType) {
        this(context, containerType, Void.class, none -> List.of());
    }

    /** {@code registryType} is that of the beans which keep the containers of annotated methods. */
    protected <R> ContainerHook(
            ApplicationContext context,
            Class<C> containerType,
            Class<R> registryType,
            Function<R, Collection<?>> containersIn) {
        this.context = context;
        this.containerType = containerType;
        this.registryType = registryType;
        this.registered = () ->
                context.getBeanProvider(registryType).stream().map(containersIn).flatMap(Collection::stream);
    }

    /** The container's listener, without any wrapper that hides its methods. */
    protected abstract @Nullable Object listenerOf(C container);

    /**
     * Hooks a container that calls guarded methods, or whose listener may call guarded services.
     *
     * @param methods the guarded ones among those that it calls
     * @param annotated false for a container that is a bean, and was not made for an annotation
     */
    protected abstract void hook(C container, List<ListenerMethod> methods, boolean annotated);

    /** Hooks a binder's container, which has yet to be given its listener. Tells whether this broker's hook can. */
    protected boolean hookBound(C container, Binding binding) {
        return false;
    }

    /** Has a binder's container hooked, and tells whether it is of a kind that can be. */
    public static boolean adopt(ApplicationContext context, Object container, Binding binding) {
        return context.getBeanProvider(ContainerHook.class).stream()
                .anyMatch(hook -> ((ContainerHook<?>) hook).adopt(container, binding));
    }

    private boolean adopt(Object container, Binding binding) {
        return containerType.isInstance(container) && hookBound(containerType.cast(container), binding);
    }

    /** The guarded functions of the beans of these classes. */
    public static List<ListenerMethod> functionsIn(ApplicationContext context, Collection<Class<?>> beanClasses) {
        return context.getBean(ListenerRegistry.class).functionsIn(beanClasses);
    }

    @Override
    public final int getPhase() {
        return Integer.MIN_VALUE;
    }

    @Override
    public final void start() {
        List<?> annotated = registered.get().toList();
        annotated.forEach(container -> hookOnce(container, true));
        context.getBeansOfType(containerType, false, true).values().forEach(container -> hookOnce(container, false));
        if (!annotated.isEmpty()) {
            attempt(context, () -> context.getBean(ListenerRegistry.class).checkMatched(containerType));
        }
        running = true;
    }

    @Override
    public final void stop() {
        running = false;
    }

    @Override
    public final boolean isRunning() {
        return running;
    }

    /** A lazy bean's listener, or one that code registers, gets its container later, and that may start at once. */
    @Override
    public final Object postProcessAfterInitialization(Object bean, String name) {
        if (running) {
            hookOnce(bean, false);
        }
        if (!registryType.isInstance(bean) || NativeDetector.inNativeImage()) {
            return bean;
        }
        ProxyFactory registry = new ProxyFactory(bean);
        registry.setProxyTargetClass(true);
        registry.addAdvice((MethodInterceptor) call -> {
            if (running && call.getMethod().getName().equals("registerListenerContainer")) {
                call.getArguments()[1] = hooking(Objects.requireNonNull(call.getArguments()[1]));
            }
            return call.proceed();
        });
        return registry.getProxy(context.getClassLoader());
    }

    private Object hooking(Object containerFactory) {
        ProxyFactory factory = new ProxyFactory(containerFactory);
        factory.addAdvice((MethodInterceptor) call -> {
            Object made = call.proceed();
            hookOnce(made, true);
            return made;
        });
        return factory.getProxy(context.getClassLoader());
    }

    private void hookOnce(@Nullable Object candidate, boolean annotated) {
        if (containerType.isInstance(candidate) && hooked.add(containerType.cast(candidate))) {
            attempt(context, () -> hookIfNeeded(containerType.cast(candidate), annotated));
        }
    }

    private void hookIfNeeded(C container, boolean annotated) {
        Object listener = listenerOf(container);
        if (listener == null) {
            return;
        }
        List<ListenerMethod> methods = context.getBean(ListenerRegistry.class).behind(listener);
        if (!methods.isEmpty() || context.getBean(GuardUsage.class).isWithinReachOfListeners()) {
            hook(container, methods, annotated);
        }
    }

    /** Turning the starter off must let an application start, whatever its version of a broker's library is. */
    public static void attempt(ApplicationContext context, Runnable hooking) {
        try {
            hooking.run();
        } catch (RuntimeException | LinkageError failure) {
            if (context.getBean(GlobalSwitch.class).needsStore()) {
                throw failure;
            }
            context.getBean(ListenerRegistry.class).noteFailedHook();
            log.warn(
                    "A listener container cannot be guarded. The application starts because idempotent.enabled is"
                            + " false, and that container's listeners stay unguarded even if the switch is turned on.",
                    failure);
        }
    }

    protected final boolean parksRefused() {
        return context.getBean(IdempotentListenerProperties.class).parkRefused();
    }

    /** The target behind all of its interfaces, with one piece of advice. */
    public static Object advise(Object target, MethodInterceptor advice) {
        ProxyFactory proxy = new ProxyFactory(target);
        proxy.addAdvice(advice);
        return proxy.getProxy(target.getClass().getClassLoader());
    }
}
