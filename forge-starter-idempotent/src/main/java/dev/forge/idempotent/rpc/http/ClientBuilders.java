package dev.forge.idempotent.rpc.http;

import dev.forge.idempotent.support.LibraryVersion;
import dev.forge.idempotent.support.Supertypes;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.Ordered;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * Makes the clients of builder beans and of HTTP service groups add a key to the requests that {@link SharedInterfaces} marks. Our
 * interceptor is added last. A customizer of Boot's would put it before one that sets the application's own key, and the
 * request would have two.
 */
final class ClientBuilders implements BeanPostProcessor {

    private static final String REST = "org.springframework.web.client.RestClient$Builder";
    private static final String WEB = "org.springframework.web.reactive.function.client.WebClient$Builder";

    // Only Spring Framework 7 has these.
    private static final String REST_GROUPS =
            "org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer";
    private static final String WEB_GROUPS =
            "org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer";
    private static final String GROUPS = "org.springframework.web.service.registry.HttpServiceGroupConfigurer$Groups";
    private static final String CALLBACK =
            "org.springframework.web.service.registry.HttpServiceGroupConfigurer$ClientCallback";

    /** Any interceptor makes a RestClient buffer its uploads, so an application with no such interface gets none. */
    private final Supplier<Boolean> needed;

    ClientBuilders(ListableBeanFactory beans) {
        needed = SingletonSupplier.of(() -> Arrays.stream(beans.getBeanDefinitionNames())
                .map(name -> beans.getType(name, false))
                .anyMatch(type -> type != null && SharedInterfaces.isOne(type)));
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return Supertypes.isAny(bean.getClass(), REST, WEB) && needed.get() ? watched(bean) : bean;
    }

    private static Object watched(Object builder) {
        ProxyFactory factory = new ProxyFactory(builder);
        factory.addAdvice((MethodInterceptor) call -> {
            String method = call.getMethod().getName();
            if (method.equals("build")) {
                return build(builder);
            }
            Object result = call.proceed();
            return result != null && method.equals("clone") ? watched(result) : result;
        });
        return factory.getProxy();
    }

    /** From a copy, since threads may share a builder. */
    private static Object build(Object builder) {
        if (builder instanceof RestClient.Builder rest) {
            return rest.clone().apply(ClientBuilders::addTo).build();
        }
        return ((WebClient.Builder) builder)
                .clone()
                .apply(ClientBuilders::addTo)
                .build();
    }

    private static void addTo(Object builder) {
        if (builder instanceof RestClient.Builder rest) {
            LibraryVersion spring =
                    LibraryVersion.of("Spring Framework", "spring-web", REST, ClientBuilders.class.getClassLoader());
            Assert.state(
                    !spring.isBefore(6, 2),
                    () -> "@Idempotent on an @HttpExchange interface with a RestClient " + spring.needs(6, 2)
                            + " Remove the annotation there, and build the client with IdempotentHttp.");
            KeyInterceptor.addForMarked(rest);
        } else {
            KeyFilter.addForMarked((WebClient.Builder) builder);
        }
    }

    <T> T groupConfigurer(Class<T> type) {
        return implement(type, call -> {
            if (call.getMethod().getName().equals("getOrder")) {
                return Ordered.LOWEST_PRECEDENCE;
            }
            if (needed.get()) {
                addToEach(call.getArguments()[0]);
            }
            return null;
        });
    }

    private static void addToEach(Object groups) {
        Class<?> callback = load(CALLBACK);
        Object add = implement(callback, call -> {
            addTo(call.getArguments()[1]);
            return null;
        });
        ReflectionUtils.invokeMethod(ClassUtils.getMethod(load(GROUPS), "forEachClient", callback), groups, add);
    }

    private static <T> T implement(Class<T> type, Function<MethodInvocation, @Nullable Object> body) {
        MethodInterceptor methods =
                call -> ReflectionUtils.isToStringMethod(call.getMethod()) ? type.getName() : body.apply(call);
        return type.cast(new ProxyFactory(type, methods).getProxy(type.getClassLoader()));
    }

    private static Class<?> load(String name) {
        return ClassUtils.resolveClassName(name, ClientBuilders.class.getClassLoader());
    }

    private static Stream<Class<?>> present(String... names) {
        return Stream.of(names)
                .filter(name -> ClassUtils.isPresent(name, ClientBuilders.class.getClassLoader()))
                .map(ClientBuilders::load);
    }

    /** Declares the group configurers, and what a native image needs to know. */
    static final class Registrar implements ImportBeanDefinitionRegistrar, RuntimeHintsRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata importer, BeanDefinitionRegistry registry) {
            present(REST_GROUPS, WEB_GROUPS).forEach(type -> {
                RootBeanDefinition configurer = new RootBeanDefinition();
                configurer.setTargetType(type);
                configurer.setFactoryBeanName("forgeIdempotencyClientBuilders");
                configurer.setFactoryMethodName("groupConfigurer");
                configurer.getConstructorArgumentValues().addIndexedArgumentValue(0, type);
                registry.registerBeanDefinition("forgeIdempotency" + type.getSimpleName(), configurer);
            });
        }

        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            present(REST, WEB, REST_GROUPS, WEB_GROUPS, CALLBACK)
                    .forEach(type -> hints.proxies().registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(type)));
            present(REST, WEB, GROUPS)
                    .forEach(type -> hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS));
        }
    }
}
