package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.Commits;
import dev.forge.idempotent.messaging.Containers;
import dev.forge.idempotent.messaging.ListenerMethod;
import dev.forge.idempotent.messaging.Listeners;
import java.time.Duration;
import java.util.List;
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
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.adapter.AsyncRepliesAware;
import org.springframework.kafka.listener.adapter.FilteringBatchMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.support.Acknowledgment;

/** Wraps each Kafka container's listener and error handling, which keep doing what they did. */
public final class KafkaContainers extends Containers<MessageListenerContainer> {

    private static final String DEFAULT_POLL_INTERVAL_MILLIS = "300000";

    public KafkaContainers(ApplicationContext context) {
        super(context, MessageListenerContainer.class);
    }

    @Override
    protected boolean isRegistry(Object bean) {
        return bean instanceof KafkaListenerEndpointRegistry;
    }

    @Override
    protected Stream<MessageListenerContainer> registered() {
        return context.getBeanProvider(KafkaListenerEndpointRegistry.class).stream()
                .flatMap(registry -> registry.getListenerContainers().stream());
    }

    @Override
    @SuppressWarnings("unchecked") // The records' types are never used.
    protected void hook(MessageListenerContainer any, boolean annotated) {
        Object listener = any.getContainerProperties().getMessageListener();
        if (listener == null) {
            return;
        }
        Object innermost = innermost(listener);
        List<ListenerMethod> methods = methodsBehind(innermost);
        if (!(any instanceof AbstractMessageListenerContainer<?, ?>)) {
            methods.forEach(method -> method.refuseIf(true, "it has a share consumer. Use a consumer group."));
            return;
        }
        var container = (AbstractMessageListenerContainer<Object, Object>) any;
        boolean autoCommit =
                Boolean.parseBoolean(consumerSetting(container, ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false"));
        boolean async = innermost instanceof AsyncRepliesAware replies && replies.isAsyncReplies();
        if (methods.isEmpty() && (!annotated || autoCommit || async)) {
            return;
        }
        Object transactions = transactionManager(container.getContainerProperties());
        Subscription subscription = subscription(container, methods, transactions != null);
        for (ListenerMethod method : methods) {
            check(method, subscription, listener instanceof BatchMessageListener, autoCommit);
            if (transactions != null) {
                Commits.follow(transactions, method);
            }
        }
        ListenerAdvice advice = new ListenerAdvice(subscription);
        wrapListener(container.getContainerProperties(), listener, advice);
        Redelivery redelivery = new Redelivery(advice);
        CommonErrorHandler handler = container.getCommonErrorHandler();
        if (handler != null || transactions == null) {
            container.setCommonErrorHandler(
                    (CommonErrorHandler) advise(handler == null ? new DefaultErrorHandler() : handler, redelivery));
        }
        if (transactions != null) {
            container.setAfterRollbackProcessor(
                    (AfterRollbackProcessor<Object, Object>) advise(container.getAfterRollbackProcessor(), redelivery));
        }
    }

    private Subscription subscription(
            AbstractMessageListenerContainer<?, ?> container, List<ListenerMethod> methods, boolean transacted) {
        // A retry topic has a group of its own, but its records are those of the main topic.
        MessageListenerContainer main = registered()
                .filter(other -> Objects.equals(other.getListenerId(), container.getMainListenerId()))
                .findFirst()
                .orElse(container);
        String pollInterval =
                consumerSetting(container, ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG, DEFAULT_POLL_INTERVAL_MILLIS);
        return new Subscription(
                container,
                methods,
                Objects.toString(main.getGroupId(), ""),
                !main.equals(container),
                transacted,
                Duration.ofMillis(Long.parseLong(pollInterval)));
    }

    private static void check(ListenerMethod method, Subscription subscription, boolean batch, boolean autoCommit) {
        method.check(batch);
        method.refuseIf(
                autoCommit,
                "its consumer commits offsets whether or not their work is done. Turn enable.auto.commit off.");
        method.refuseIfBatchIsTransacted(batch && subscription.transacted());
        method.refuseIf(
                batch && subscription.acksInAnyOrder(),
                "with asyncAcks, part of a batch cannot be delivered again. Turn asyncAcks or batches off.");
        if (subscription.isManual()) {
            method.checkManual(Acknowledgment.class);
        }
    }

    @SuppressWarnings("unchecked") // The records' types are never used.
    private static void wrapListener(ContainerProperties properties, Object listener, ListenerAdvice advice) {
        if (properties.getAdviceChain().length > 0) {
            // Setting another listener would apply the application's advice a second time.
            ((Advised) listener).addAdvice(0, advice);
        } else if (listener instanceof FilteringBatchMessageListenerAdapter<?, ?> filter) {
            // Only inside the filter do the records match the method's list.
            properties.setMessageListener(new FilteringBatchMessageListenerAdapter<>(
                    (BatchMessageListener<Object, Object>) delegating(filter.getDelegate(), advice),
                    (RecordFilterStrategy<Object, Object>)
                            Objects.requireNonNull(Listeners.setting(filter, "recordFilterStrategy")),
                    Boolean.TRUE.equals(Listeners.setting(filter, "ackDiscarded"))));
        } else {
            properties.setMessageListener(delegating(listener, advice));
        }
    }

    /** The container looks through a delegating listener for what it needs to know of the real one. */
    private static Object delegating(Object listener, ListenerAdvice advice) {
        ProxyFactory proxy = new ProxyFactory(listener);
        DelegatingMessageListener<Object> delegating = () -> listener;
        proxy.addAdvice(new DelegatingIntroductionInterceptor(delegating));
        proxy.addAdvice(advice);
        return proxy.getProxy(listener.getClass().getClassLoader());
    }

    private static Object innermost(Object listener) {
        if (listener instanceof DelegatingMessageListener<?> outer) {
            return innermost(outer.getDelegate());
        }
        Object advised = AopProxyUtils.getSingletonTarget(listener);
        return advised == null ? listener : innermost(advised);
    }

    @SuppressWarnings({"deprecation", "removal"}) // Applications still set any kind of manager this way.
    private static @Nullable Object transactionManager(ContainerProperties properties) {
        Object kafka = properties.getKafkaAwareTransactionManager();
        return kafka != null ? kafka : properties.getTransactionManager();
    }

    private static String consumerSetting(
            AbstractMessageListenerContainer<?, ?> container, String name, String otherwise) {
        Properties overrides = container.getContainerProperties().getKafkaConsumerProperties();
        var factory = (ConsumerFactory<?, ?>) Objects.requireNonNull(Listeners.setting(container, "consumerFactory"));
        Object value = overrides.containsKey(name) ? overrides.get(name) : overrides.getProperty(name);
        return Objects.toString(
                        value != null
                                ? value
                                : factory.getConfigurationProperties().get(name),
                        otherwise)
                .strip();
    }
}
