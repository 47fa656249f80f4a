package dev.forge.idempotent.messaging.rabbit;

import com.rabbitmq.client.Channel;
import dev.forge.idempotent.messaging.Commits;
import dev.forge.idempotent.messaging.Containers;
import dev.forge.idempotent.messaging.ListenerMethod;
import dev.forge.idempotent.messaging.Listeners;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.AcknowledgeMode;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ErrorHandler;

/** Puts our advice around each RabbitMQ container's own, so that its retries never see a message that is given back. */
public final class RabbitContainers extends Containers<AbstractMessageListenerContainer> {

    private static final String ADVISED_LISTENER = "proxy";

    public RabbitContainers(ApplicationContext context) {
        super(context, AbstractMessageListenerContainer.class);
    }

    @Override
    protected boolean isRegistry(Object bean) {
        return bean instanceof RabbitListenerEndpointRegistry;
    }

    @Override
    protected Stream<?> registered() {
        return context.getBeanProvider(RabbitListenerEndpointRegistry.class).stream()
                .flatMap(registry -> registry.getListenerContainers().stream());
    }

    @Override
    protected void hook(AbstractMessageListenerContainer container, boolean annotated) {
        Object listener = container.getMessageListener();
        List<ListenerMethod> methods = listener == null ? List.of() : methodsBehind(listener);
        if (annotated && !Boolean.TRUE.equals(Listeners.setting(container, "initialized"))) {
            // The container builds its advice chain here, and would drop what was put around an earlier one.
            container.afterPropertiesSet();
        }
        if (methods.isEmpty() && (!annotated || container.getAcknowledgeMode() != AcknowledgeMode.AUTO)) {
            return;
        }
        Object transactions = Listeners.setting(container, "transactionManager");
        methods.forEach(method -> check(method, container, transactions));
        Object chain = Objects.requireNonNull(Listeners.setting(container, ADVISED_LISTENER));
        new DirectFieldAccessor(container)
                .setPropertyValue(
                        ADVISED_LISTENER, advise(chain, new ListenerAdvice(container, methods, transactions != null)));
        ErrorHandler errors = (ErrorHandler) Listeners.setting(container, "errorHandler");
        container.setErrorHandler(failure -> {
            if (errors != null && !(failure instanceof ListenerAdvice.Deferred)) {
                errors.handleError(failure);
            }
        });
    }

    private static void check(
            ListenerMethod method, AbstractMessageListenerContainer container, @Nullable Object transactions) {
        boolean batch = container instanceof SimpleMessageListenerContainer simple && simple.isConsumerBatchEnabled();
        method.check(batch);
        method.refuseIf(
                container.getAcknowledgeMode() == AcknowledgeMode.NONE,
                "with AcknowledgeMode.NONE the broker forgets a message before its work is done. Use AUTO or MANUAL.");
        method.refuseIf(
                container.isChannelTransacted() && transactions == null,
                "its container commits the channel where that cannot be seen. Give the container factory a"
                        + " RabbitTransactionManager.");
        if (transactions != null) {
            method.refuseIfBatchIsTransacted(batch);
            Commits.follow(transactions, method);
        }
        if (container.getAcknowledgeMode() == AcknowledgeMode.MANUAL) {
            method.checkManual(Channel.class);
        }
    }
}
