package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.Binding;
import dev.forge.idempotent.messaging.ContainerHook;
import dev.forge.idempotent.messaging.ListenerMethod;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.DelegatingIntroductionInterceptor;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.adapter.FilteringBatchMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.KafkaBackoffAwareMessageListenerAdapter;
import org.springframework.kafka.retrytopic.DestinationTopicContainer;
import org.springframework.kafka.support.Acknowledgment;

/** Wraps each Kafka container's listener and error handling, which keep doing what they did. */
final class KafkaHook extends ContainerHook<MessageListenerContainer> {

    private static final String DEFAULT_POLL_INTERVAL_MILLIS = "300000";

    KafkaHook(ApplicationContext context) {
        super(
                context,
                MessageListenerContainer.class,
                KafkaListenerEndpointRegistry.class,
                KafkaListenerEndpointRegistry::getListenerContainers);
    }

    @Override
    protected @Nullable Object listenerOf(MessageListenerContainer container) {
        return layersOf(container).reduce((outer, inner) -> inner).orElse(null);
    }

    /** The container's listener, and those that it wraps. */
    private static Stream<Object> layersOf(MessageListenerContainer container) {
        return Stream.iterate(
                container.getContainerProperties().getMessageListener(), Objects::nonNull, KafkaHook::inside);
    }

    @Override
    @SuppressWarnings("unchecked") // The records' types are never used.
    protected void hook(MessageListenerContainer any, List<ListenerMethod> methods, boolean annotated) {
        Object listener = any.getContainerProperties().getMessageListener();
        if (!(any instanceof AbstractMessageListenerContainer<?, ?>)) {
            methods.forEach(method -> method.refuseIf(true, "it has a share consumer. Use a consumer group."));
            return;
        }
        var container = (AbstractMessageListenerContainer<Object, Object>) any;
        boolean async = SpringKafka.repliesLater(listenerOf(any));
        if (methods.isEmpty() && async) {
            return;
        }
        boolean batch = listener instanceof BatchMessageListener;
        boolean retried = layersOf(any).anyMatch(KafkaBackoffAwareMessageListenerAdapter.class::isInstance);
        KafkaAdvice advice = adviceFor(container, new Binding(methods, batch, null), retried);
        wrapListener(container.getContainerProperties(), listener, advice);
    }

    @Override
    @SuppressWarnings("unchecked") // The records' types are never used.
    protected boolean hookBound(MessageListenerContainer any, Binding binding) {
        var container = (AbstractMessageListenerContainer<Object, Object>) any;
        container.getContainerProperties().setAdviceChain(adviceFor(container, binding, false));
        return true;
    }

    /** Checks the methods, wraps the container's error handling, and gives the advice for its listener. */
    private KafkaAdvice adviceFor(
            AbstractMessageListenerContainer<Object, Object> container, Binding binding, boolean retried) {
        List<ListenerMethod> methods = binding.methods();
        Map<String, Object> settings = consumerSettings(container);
        boolean autoCommit = Boolean.parseBoolean(text(settings, ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false"));
        boolean batch = binding.batch();
        Object transactions = SpringKafka.transactionManager(container.getContainerProperties());
        Subscription subscription = subscription(container, settings, methods, retried, transactions != null);
        for (ListenerMethod method : methods) {
            method.check(batch, transactions);
            check(method, subscription, batch, autoCommit);
        }
        KafkaParking parking = parksRefused() || binding.deadLetters() != null
                ? parking(subscription, new DeadLetterTopics(settings, binding.deadLetters()), retried)
                : new KafkaParking(subscription, null, null);
        ErrorHandling errors = new ErrorHandling(container, subscription, batch, parking);
        errors.wrap();
        return errors.listener;
    }

    private KafkaParking parking(Subscription subscription, DeadLetterTopics topics, boolean retried) {
        return new KafkaParking(
                subscription,
                topics,
                retried
                        ? context.getBeanProvider(DestinationTopicContainer.class)
                                .getIfUnique()
                        : null);
    }

    private Subscription subscription(
            AbstractMessageListenerContainer<?, ?> container,
            Map<String, Object> settings,
            List<ListenerMethod> methods,
            boolean retried,
            boolean transacted) {
        // A retry topic has a group of its own, but its records are those of the main topic.
        MessageListenerContainer main = registered
                .get()
                .map(MessageListenerContainer.class::cast)
                .filter(other -> Objects.equals(other.getListenerId(), container.getMainListenerId()))
                .findFirst()
                .orElse(container);
        String pollInterval = text(settings, ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG, DEFAULT_POLL_INTERVAL_MILLIS);
        return new Subscription(
                container,
                methods,
                Objects.toString(main.getGroupId(), ""),
                retried,
                !main.equals(container),
                transacted,
                Duration.ofMillis(Long.parseLong(pollInterval)));
    }

    private static void check(ListenerMethod method, Subscription subscription, boolean batch, boolean autoCommit) {
        method.refuseIf(
                subscription.container().isRunning(),
                "its container was started while beans were still being made. Let Spring start it.");
        method.refuseIf(
                autoCommit,
                "its consumer commits offsets whether or not their work is done. Turn enable.auto.commit off.");
        method.refuseIf(
                batch && subscription.acksInAnyOrder(),
                "with asyncAcks, part of a batch cannot be delivered again. Turn asyncAcks or batches off.");
        if (subscription.isManual()) {
            method.checkManual(Acknowledgment.class);
        }
    }

    private static void wrapListener(ContainerProperties properties, Object listener, KafkaAdvice advice) {
        if (properties.getAdviceChain().length > 0) {
            // Setting another listener would apply the application's advice a second time.
            ((Advised) listener).addAdvice(0, advice);
        } else if (listener instanceof FilteringBatchMessageListenerAdapter<?, ?> filter) {
            // Only inside the filter do the records match the method's list.
            properties.setMessageListener(SpringKafka.refilter(filter, delegating(filter.getDelegate(), advice)));
        } else {
            properties.setMessageListener(delegating(listener, advice));
        }
    }

    /** The proxy is a {@code DelegatingMessageListener}, which the container unwraps to learn the listener's type. */
    private static Object delegating(Object listener, KafkaAdvice advice) {
        ProxyFactory proxy = new ProxyFactory(listener);
        DelegatingMessageListener<Object> delegating = () -> listener;
        proxy.addAdvice(new DelegatingIntroductionInterceptor(delegating));
        proxy.addAdvice(advice);
        return proxy.getProxy(listener.getClass().getClassLoader());
    }

    /** The listener that this one wraps. */
    private static @Nullable Object inside(Object listener) {
        Object advised = AopProxyUtils.getSingletonTarget(listener);
        return advised == null && listener instanceof DelegatingMessageListener<?> outer
                ? outer.getDelegate()
                : advised;
    }

    private static Map<String, Object> consumerSettings(AbstractMessageListenerContainer<?, ?> container) {
        Map<String, Object> settings =
                new HashMap<>(SpringKafka.consumerFactory(container).getConfigurationProperties());
        Properties overrides = container.getContainerProperties().getKafkaConsumerProperties();
        overrides.stringPropertyNames().forEach(name -> settings.put(name, overrides.getProperty(name)));
        overrides.forEach((name, value) -> settings.put(name.toString(), value));
        return settings;
    }

    private static String text(Map<String, Object> settings, String name, String otherwise) {
        return Objects.toString(settings.get(name), otherwise).strip();
    }
}
