package dev.forge.idempotent.messaging.stream;

import dev.forge.idempotent.messaging.Binding;
import dev.forge.idempotent.messaging.BindingAttempts;
import dev.forge.idempotent.messaging.ContainerHook;
import dev.forge.idempotent.messaging.DeadLetterRoute;
import dev.forge.idempotent.messaging.GuardUsage;
import dev.forge.idempotent.messaging.ListenerMethod;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cloud.stream.binder.AbstractMessageChannelBinder;
import org.springframework.cloud.stream.binder.Binder;
import org.springframework.cloud.stream.binder.BinderCustomizer;
import org.springframework.cloud.stream.binder.DefaultBinderFactory;
import org.springframework.cloud.stream.binder.ExtendedPropertiesBinder;
import org.springframework.cloud.stream.config.BindingProperties;
import org.springframework.cloud.stream.config.BindingServiceProperties;
import org.springframework.cloud.stream.config.ConsumerEndpointCustomizer;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.integration.core.MessageProducer;
import org.springframework.integration.support.context.NamedComponent;
import org.springframework.messaging.MessageChannel;

/**
 * Hands each container of the Kafka and RabbitMQ binders to its broker's hook. A binder takes one endpoint customizer,
 * so ours is no bean, and calls the application's first.
 */
final class BinderHook implements DefaultBinderFactory.Listener, BeanPostProcessor, SmartLifecycle {

    private final ApplicationContext context;
    private volatile @Nullable RuntimeException fault;
    private volatile boolean running;

    BinderHook(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public void afterBinderContextInitialized(String name, ConfigurableApplicationContext binderContext) {
        attach(binderContext.getBean(Binder.class));
    }

    /** A binder can be a bean. And a {@link BinderCustomizer} may set an endpoint customizer, which replaces ours. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof Binder) {
            attach(bean);
        }
        return !(bean instanceof BinderCustomizer)
                ? bean
                : ContainerHook.advise(bean, call -> {
                    Object result = call.proceed();
                    if (call.getMethod().getDeclaringClass() == BinderCustomizer.class) {
                        attach(Objects.requireNonNull(call.getArguments()[0]));
                    }
                    return result;
                });
    }

    private void attach(Object binder) {
        if (FunctionBindings.hasHook(binder)) {
            context.getBean(GuardUsage.class)
                    .whenItExists(() -> attempt(() -> {
                        var theirs = SpringCloudStream.endpointCustomizerOf(binder);
                        if (!(theirs instanceof Customizer)) {
                            ((AbstractMessageChannelBinder<?, ?, ?>) binder)
                                    .setConsumerEndpointCustomizer(new Customizer(this, binder, theirs));
                        }
                    }));
        }
    }

    private record Customizer(BinderHook hook, Object binder, ConsumerEndpointCustomizer<MessageProducer> theirs)
            implements ConsumerEndpointCustomizer<MessageProducer> {
        @Override
        public void configure(MessageProducer endpoint, String destination, String group) {
            String binding = endpoint.getOutputChannel() instanceof NamedComponent input ? input.getBeanName() : null;
            theirs.configure(endpoint, destination, group);
            if (binding != null) {
                hook.attempt(() -> hook.hook(binder, binding, group, endpoint));
            }
        }
    }

    private void hook(Object binder, String name, String group, MessageProducer endpoint) {
        FunctionBindings functions = context.getBean(FunctionBindings.class);
        BindingServiceProperties all = context.getBean(BindingServiceProperties.class);
        BeanWrapper settings =
                new BeanWrapperImpl(((ExtendedPropertiesBinder<?, ?, ?>) binder).getExtendedConsumerProperties(name));
        boolean kafka = FunctionBindings.isKafka(binder);
        boolean batch = all.getConsumerProperties(name).isBatchMode();
        boolean reactive = functions.isReactive(name);
        boolean composed = functions.isComposed(name);
        boolean manual = String.valueOf(settings.getPropertyValue(kafka ? "ackMode" : "acknowledgeMode"))
                .startsWith("MANUAL");
        List<ListenerMethod> methods = functions.methodsBehind(name);
        for (ListenerMethod method : methods) {
            method.refuseIf(reactive, FunctionBindings.REACTIVE);
            method.refuseIf(
                    batch,
                    "Spring Cloud Stream's batches do not have one item for each message. Turn batch-mode off, or"
                            + " remove the annotation and use IdempotentTemplate.executeEach.");
            method.refuseIf(
                    manual && composed,
                    "it is composed with other functions, which could not acknowledge a duplicate. Let the container"
                            + " acknowledge.");
        }
        if (reactive || (methods.isEmpty() && !context.getBean(GuardUsage.class).isWithinReachOfListeners())) {
            return;
        }
        BindingProperties binding = all.getBindingProperties(name);
        DeadLetterRoute deadLetters = kafka
                ? DeadLetterRoutes.ofKafka(binder, binding, group, settings)
                : DeadLetterRoutes.ofRabbit(binding, settings);
        boolean hooked = ContainerHook.adopt(
                context, SpringCloudStream.containerOf(endpoint), new Binding(methods, batch, deadLetters));
        methods.forEach(method ->
                method.refuseIf(!hooked, "its container cannot give a message back. Use container-type simple."));

        // Stream's retries and error handlers wrap the send to this channel, and by default end in dropping the
        // message.
        MessageChannel input = Objects.requireNonNull(endpoint.getOutputChannel());
        endpoint.setOutputChannel(
                (message, timeout) -> BindingAttempts.run(composed, () -> input.send(message, timeout)));
    }

    private void attempt(Runnable hooking) {
        try {
            ContainerHook.attempt(context, hooking);
        } catch (RuntimeException failure) {
            fault = failure;
            throw failure;
        }
    }

    /**
     * Fails the start, after the bindings have begun. Stream itself takes a binding's failure for an outage, and
     * retries.
     */
    @Override
    public void start() {
        RuntimeException failure = fault;
        if (failure != null) {
            throw failure;
        }
        running = true;
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
