package dev.forge.idempotent.messaging.rabbit;

import com.rabbitmq.client.Channel;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.call.Causes;
import dev.forge.idempotent.messaging.Delivery;
import dev.forge.idempotent.messaging.Envelope;
import dev.forge.idempotent.messaging.ListenerMethod;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.support.ListenerExecutionFailedException;

/** Makes a delivery of each call that a container makes to its listener, and settles what the listener was not given. */
@SuppressWarnings("FutureReturnValueIgnored") // A receipt never fails.
final class ListenerAdvice implements MethodInterceptor {

    final AbstractMessageListenerContainer container;
    final List<ListenerMethod> methods;
    final boolean transacted;
    final boolean manual;
    private final Map<Channel, Tags> channels = new ConcurrentHashMap<>();

    ListenerAdvice(AbstractMessageListenerContainer container, List<ListenerMethod> methods, boolean transacted) {
        this.container = container;
        this.methods = methods;
        this.transacted = transacted;
        this.manual = container.getAcknowledgeMode().isManual();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        @Nullable Object[] arguments = call.getArguments();
        if (arguments.length != 2 || !(arguments[0] instanceof Channel channel)) {
            return call.proceed();
        }
        Tags tags = tagsOf(channel);
        RabbitDelivery delivery = new RabbitDelivery(this, tags, Objects.requireNonNull(arguments[1]));
        if (manual || delivery.isBatch()) {
            arguments[0] = tags.watched;
        }
        if (manual) {
            runManual(call, delivery, tags);
            return null;
        }
        try {
            delivery.run(call::proceed);
            haltAutomatic(delivery, tags);
        } finally {
            tags.forgetAll();
        }
        return null;
    }

    private Tags tagsOf(Channel channel) {
        Tags known = channels.get(channel);
        if (known != null) {
            return known;
        }
        Tags tags = new Tags(channel);
        channels.put(channel, tags);
        channel.addShutdownListener(why -> {
            channels.remove(channel, tags);
            tags.lapse();
        });
        return tags;
    }

    /** The container settles the last tag together with all before it, so that one must be left to it. */
    private static void haltAutomatic(RabbitDelivery delivery, Tags tags) {
        Delivery.Halt halt = delivery.halt();
        if (halt == null || (!halt.defers() && !delivery.isBatch())) {
            return;
        }
        long tag = delivery.tagAt(halt.position());
        delivery.tags().filter(earlier -> earlier < tag).forEach(tags::acknowledge);
        if (!halt.defers()) {
            if (delivery.tags().noneMatch(later -> later > tag)) {
                throw delivery.notRetryable(halt.reason(), halt.refusal());
            }
            tags.reject(tag, false);
        }
        throw new Deferred(halt.reason(), delivery.messageAt(halt.position()));
    }

    private static void runManual(MethodInvocation call, RabbitDelivery delivery, Tags tags) throws Throwable {
        try {
            delivery.run(call::proceed);
        } catch (Throwable failure) {
            boolean ours =
                    Causes.of(failure).anyMatch(IdempotentException.class::isInstance) && delivery.halt() != null;
            settleManual(delivery, tags, true);
            if (ours) {
                return;
            }
            delivery.envelopes().stream()
                    .filter(envelope -> envelope.original() == null)
                    .forEach(envelope -> tags.forget(delivery.tagAt(envelope.position())));
            throw failure;
        }
        settleManual(delivery, tags, false);
    }

    /** A refusal that the application's own handling swallowed has taken its dead-letter path already. */
    private static void settleManual(RabbitDelivery delivery, Tags tags, boolean threw) {
        Delivery.Halt halt = delivery.halt();
        for (Envelope envelope : delivery.envelopes()) {
            long tag = delivery.tagAt(envelope.position());
            CompletableFuture<Boolean> original = envelope.original();
            if (halt != null && envelope.position() >= halt.position()) {
                boolean refused = envelope.position() == halt.position() && !halt.defers();
                if (refused && !threw && !delivery.isBatch()) {
                    tags.acknowledge(tag);
                } else {
                    tags.reject(tag, !refused);
                }
            } else if (original != null && delivery.endsItsTag(envelope.position())) {
                original.thenAccept(done -> {
                    if (done) {
                        tags.acknowledge(tag);
                    } else {
                        tags.reject(tag, true);
                    }
                });
            }
        }
    }

    /**
     * Has the container put the messages back on their queue, whatever it does with failures. Any other kind of exception
     * would have it restart the consumer, which gives back all prefetched messages and ends an auto-delete queue.
     */
    static final class Deferred extends ListenerExecutionFailedException {

        private static final long serialVersionUID = 1;

        Deferred(String reason, Message message) {
            super(reason, new ImmediateRequeueAmqpException(reason), message);
        }
    }
}
