package dev.forge.idempotent.messaging.stream;

import dev.forge.idempotent.messaging.BoundFunctions;
import dev.forge.idempotent.messaging.ContainerHook;
import dev.forge.idempotent.messaging.ListenerMethod;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.support.Supertypes;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.cloud.stream.binder.BinderFactory;
import org.springframework.cloud.stream.config.BindingServiceProperties;
import org.springframework.cloud.stream.function.BindableFunctionProxyFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.messaging.MessageChannel;
import org.springframework.util.Assert;

/** Tells which function beans each input binding calls. */
record FunctionBindings(ConfigurableApplicationContext context) implements BoundFunctions {

    static final String REACTIVE = "it is reactive, or composed with a function that is, so a message is acknowledged"
            + " before its work is done. Take one message in each call, and return when the work is done.";

    private static final String ROUTER = "functionRouter";
    private static final List<Class<?>> FUNCTIONS =
            List.of(Consumer.class, Function.class, BiConsumer.class, BiFunction.class);

    static boolean isKafka(Object binder) {
        return Supertypes.isAny(
                binder.getClass(), "org.springframework.cloud.stream.binder.kafka.KafkaMessageChannelBinder");
    }

    static boolean hasHook(Object binder) {
        return isKafka(binder)
                || Supertypes.isAny(
                        binder.getClass(), "org.springframework.cloud.stream.binder.rabbit.RabbitMessageChannelBinder");
    }

    @Override
    public List<String> withoutHook(GuardedMethod function) {
        List<String> bindings = definitions().keySet().stream()
                .filter(binding ->
                        isRouted(binding) || classesOf(partsOf(binding)).contains(function.beanClass()))
                .filter(binding -> !hasHook(binderOf(binding)))
                .toList();
        Assert.isTrue(bindings.stream().noneMatch(this::isReactive), REACTIVE);
        return bindings;
    }

    /** The guarded ones among the functions that a binding calls. A router can call any. */
    List<ListenerMethod> methodsBehind(String binding) {
        List<String> beans = isRouted(binding)
                ? FUNCTIONS.stream()
                        .flatMap(type -> Stream.of(context.getBeanNamesForType(type)))
                        .toList()
                : partsOf(binding);
        return ContainerHook.functionsIn(context, classesOf(beans));
    }

    boolean isComposed(String binding) {
        return partsOf(binding).size() > 1;
    }

    boolean isReactive(String binding) {
        return partsOf(binding).stream()
                .filter(context::containsBeanDefinition)
                .flatMap(bean -> Stream.of(
                        context.getBeanFactory().getMergedBeanDefinition(bean).getResolvableType(),
                        ResolvableType.forClass(classOf(bean))))
                .flatMap(bean -> FUNCTIONS.stream().map(bean::as))
                .flatMap(function -> Stream.of(function.getGenerics()))
                .anyMatch(type -> Supertypes.isAny(type.toClass(), "org.reactivestreams.Publisher"));
    }

    private boolean isRouted(String binding) {
        return partsOf(binding).contains(ROUTER);
    }

    /** The names of the beans in a definition such as {@code validate|pay}. */
    private List<String> partsOf(String binding) {
        return Stream.of(definitions().getOrDefault(binding, "").split("[|,]"))
                .map(String::strip)
                .filter(context::containsBean)
                .toList();
    }

    private List<Class<?>> classesOf(List<String> beans) {
        return beans.stream().<Class<?>>map(this::classOf).toList();
    }

    private Class<?> classOf(String bean) {
        return AopProxyUtils.ultimateTargetClass(context.getBean(bean));
    }

    private Object binderOf(String binding) {
        String name = context.getBean(BindingServiceProperties.class).getBinder(binding);
        return context.getBean(BinderFactory.class).getBinder(name, MessageChannel.class);
    }

    private Map<String, String> definitions() {
        Map<String, String> definitions = new TreeMap<>();
        for (var bound :
                context.getBeansOfType(BindableFunctionProxyFactory.class).values()) {
            if (bound.isFunctionExist()) {
                bound.getInputs().forEach(binding -> definitions.put(binding, bound.getFunctionDefinition()));
            }
        }
        return definitions;
    }
}
