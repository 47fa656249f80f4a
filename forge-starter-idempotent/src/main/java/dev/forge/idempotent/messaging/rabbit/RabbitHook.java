package dev.forge.idempotent.messaging.rabbit;

import com.rabbitmq.client.Channel;
import dev.forge.idempotent.messaging.Binding;
import dev.forge.idempotent.messaging.ContainerHook;
import dev.forge.idempotent.messaging.DeadLetterRoute;
import dev.forge.idempotent.messaging.ListenerMethod;
import java.util.ArrayList;
import java.util.List;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.AcknowledgeMode;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ErrorHandler;

/** Puts our advice around each RabbitMQ container's own, so that its retries never see a message that is given back. */
final class RabbitHook extends ContainerHook<AbstractMessageListenerContainer> {

    RabbitHook(ApplicationContext context) {
        super(
                context,
                AbstractMessageListenerContainer.class,
                RabbitListenerEndpointRegistry.class,
                RabbitListenerEndpointRegistry::getListenerContainers);
    }

    @Override
    protected @Nullable Object listenerOf(AbstractMessageListenerContainer container) {
        return container.getMessageListener();
    }

    @Override
    protected void hook(AbstractMessageListenerContainer container, List<ListenerMethod> methods, boolean annotated) {
        if (annotated || !methods.isEmpty()) {
            advise(container, methods, null);
        }
    }

    @Override
    protected boolean hookBound(AbstractMessageListenerContainer container, Binding binding) {
        advise(container, binding.methods(), binding.deadLetters());
        return true;
    }

    private void advise(
            AbstractMessageListenerContainer container, List<ListenerMethod> methods, @Nullable DeadLetterRoute route) {
        if (methods.isEmpty() && container.getAcknowledgeMode() == AcknowledgeMode.NONE) {
            return;
        }
        SpringAmqp amqp = new SpringAmqp();
        methods.forEach(method -> check(method, container, amqp.transactionManagerOf(container)));
        List<Advice> chain = new ArrayList<>(List.of(amqp.adviceOf(container)));
        if (!chain.isEmpty()) {
            chain.add(RetryWatch.INNER_ADVICE);
        }
        chain.add(
                0,
                new RabbitAdvice(
                        container, methods, amqp, new RabbitParking(context, parksRefused() || route != null, route)));
        container.setAdviceChain(chain.toArray(Advice[]::new));
        ErrorHandler errors = amqp.errorHandlerOf(container);
        container.setErrorHandler(failure -> {
            if (errors != null && !RabbitAdvice.isDeferred(failure)) {
                errors.handleError(failure);
            }
        });
        // A container reads its chain when it is initialized, and a shutdown has its next start do that again.
        boolean running = container.isRunning();
        container.shutdown();
        if (running) {
            container.start();
        }
    }

    private static void check(
            ListenerMethod method, AbstractMessageListenerContainer container, @Nullable Object transactions) {
        boolean batch = container instanceof SimpleMessageListenerContainer simple && simple.isConsumerBatchEnabled();
        method.check(batch, transactions);
        method.refuseIf(
                container.getAcknowledgeMode() == AcknowledgeMode.NONE,
                "with AcknowledgeMode.NONE the broker forgets a message before its work is done. Use AUTO or MANUAL.");
        method.refuseIf(
                container.isChannelTransacted() && transactions == null,
                "its container commits the channel where that cannot be seen. Give the container factory a"
                        + " RabbitTransactionManager.");
        if (container.getAcknowledgeMode() == AcknowledgeMode.MANUAL) {
            method.checkManual(Channel.class);
        }
    }
}
