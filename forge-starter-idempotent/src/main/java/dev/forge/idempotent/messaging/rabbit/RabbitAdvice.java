package dev.forge.idempotent.messaging.rabbit;

import com.rabbitmq.client.Channel;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.messaging.Delivery;
import dev.forge.idempotent.messaging.Envelope;
import dev.forge.idempotent.messaging.ListenerMethod;
import dev.forge.idempotent.messaging.Refusals;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;

/** Makes a delivery of each call that a container makes to its listener, and settles what the listener was not given. */
@SuppressWarnings("FutureReturnValueIgnored") // An acknowledgement's outcome never fails.
final class RabbitAdvice implements MethodInterceptor {

    final AbstractMessageListenerContainer container;
    final List<ListenerMethod> methods;
    final boolean transacted;
    private final boolean advised;
    private final SpringAmqp amqp;
    private final RabbitParking parking;
    private final RolledBackRefusals rolledBack = new RolledBackRefusals();
    private final Map<Channel, DeliveryTags> channels = new ConcurrentHashMap<>();

    /** The messages of a delivery that cannot be processed, and the exception that said so, if one came out. */
    private record Refused(
            List<Integer> positions,
            IdempotentException refusal,
            @Nullable RuntimeException failure) {}

    RabbitAdvice(
            AbstractMessageListenerContainer container,
            List<ListenerMethod> methods,
            SpringAmqp amqp,
            RabbitParking parking) {
        this.container = container;
        this.methods = methods;
        this.transacted = amqp.transactionManagerOf(container) != null;
        this.advised = amqp.adviceOf(container).length > 0;
        this.amqp = amqp;
        this.parking = parking;
    }

    boolean isManual() {
        return container.getAcknowledgeMode().isManual();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        @Nullable Object[] arguments = call.getArguments();
        if (arguments.length != 2 || !(arguments[0] instanceof Channel channel)) {
            return call.proceed();
        }
        DeliveryTags tags = tagsOf(channel);
        RabbitDelivery delivery = new RabbitDelivery(this, tags, Objects.requireNonNull(arguments[1]));
        if (isManual() || delivery.isBatch()) {
            arguments[0] = tags.watched;
        }
        try {
            if (isManual()) {
                runManual(call, delivery, tags);
            } else {
                runAutomatic(call, delivery, tags);
            }
        } finally {
            if (!isManual() || methods.isEmpty()) {
                tags.forgetAll();
            }
        }
        return null;
    }

    private DeliveryTags tagsOf(Channel channel) {
        DeliveryTags known = channels.get(channel);
        if (known != null) {
            return known;
        }
        DeliveryTags tags = new DeliveryTags(channel);
        channels.put(channel, tags);
        channel.addShutdownListener(why -> {
            channels.remove(channel, tags);
            tags.channelClosed();
        });
        return tags;
    }

    /** Runs the listener, and throws on any failure that is not a refusal. */
    private @Nullable Refused run(MethodInvocation call, RabbitDelivery delivery) throws Throwable {
        RuntimeException failure = null;
        try {
            delivery.run(advised ? () -> RetryWatch.proceed(call, delivery) : call::proceed);
        } catch (RuntimeException thrown) {
            IdempotentException refusal = Refusals.in(thrown);
            if (refusal == null) {
                throw thrown;
            }
            if (delivery.halt() == null) {
                // The batch listener has no annotation, so we cannot tell which message was refused.
                return new Refused(delivery.positions(), refusal, thrown);
            }
            failure = thrown;
        }
        Delivery.Halt halt = delivery.halt();
        return halt == null || halt.defers()
                ? null
                : new Refused(delivery.restOfTag(halt.position()), halt.refusal(), failure);
    }

    /** Whether a recoverer of the application's has put the message somewhere else. */
    private static boolean isRecovered(RabbitDelivery delivery, Refused refused) {
        return refused.failure() == null && delivery.isRepublished();
    }

    private List<Integer> toPark(RabbitDelivery delivery, Refused refused) {
        return refused.positions().stream()
                .filter(position -> parking.isNeededFor(delivery.messageAt(position)))
                .toList();
    }

    /**
     * In {@code AUTO} mode. The container acknowledges or rejects the last tag, and with it all that are still open. So
     * we settle only the earlier tags that need another outcome.
     */
    private void runAutomatic(MethodInvocation call, RabbitDelivery delivery, DeliveryTags tags) throws Throwable {
        if (container.isChannelTransacted() && parkedAfterRollback(delivery)) {
            return;
        }
        Refused refused = run(call, delivery);
        Delivery.Halt halt = delivery.halt();
        if (halt != null) {
            long tag = delivery.tagAt(halt.position());
            delivery.tags().filter(earlier -> earlier < tag).forEach(tags::acknowledge);
            if (refused == null) {
                throw deferred(halt.reason(), delivery);
            }
        }
        if (refused == null || isRecovered(delivery, refused)) {
            return;
        }
        String reason = halt == null ? "A guarded method has refused a message of the batch" : halt.reason();
        List<Integer> parked = toPark(delivery, refused);
        if (!parked.isEmpty() && container.isChannelTransacted()) {
            parked.forEach(position -> rolledBack.add(delivery.messageAt(position), refused.refusal()));
            throw deferred(reason, delivery);
        }
        if (!parking.park(delivery, parked, refused.refusal())) {
            throw deferred(reason, delivery);
        }
        boolean kept = parked.size() == refused.positions().size();
        if (halt != null && delivery.tags().anyMatch(later -> later > delivery.tagAt(halt.position()))) {
            tags.settle(delivery.tagAt(halt.position()), kept);
            throw deferred(reason, delivery);
        }
        if (!kept) {
            RuntimeException failure = refused.failure();
            throw failure != null && halt != null
                    ? failure
                    : delivery.notRetryable(reason, Objects.requireNonNullElse(failure, refused.refusal()));
        }
    }

    private boolean parkedAfterRollback(RabbitDelivery delivery) {
        for (int position : delivery.positions()) {
            IdempotentException refusal = rolledBack.refusalOf(delivery.messageAt(position));
            if (refusal != null) {
                if (!parking.park(delivery, delivery.positions(), refusal)) {
                    throw deferred("A refused message cannot be parked", delivery);
                }
                return true;
            }
        }
        return false;
    }

    private void runManual(MethodInvocation call, RabbitDelivery delivery, DeliveryTags tags) throws Throwable {
        Refused refused;
        try {
            refused = run(call, delivery);
        } catch (Throwable failure) {
            // A message that was refused is not settled here, so it comes again with those after it.
            settleTheRest(delivery, tags, List.of());
            delivery.envelopes().stream()
                    .filter(envelope -> envelope.original() == null)
                    .forEach(envelope -> tags.forget(delivery.tagAt(envelope.position())));
            throw failure;
        }
        Delivery.Halt halt = delivery.halt();
        if (halt != null && !delivery.isBatch() && !tags.isOpen(delivery.tagAt(0))) {
            // The listener settled the message before a guarded method refused it, so this may be its last copy.
            if (parking.enabled() && tags.isGone(delivery.tagAt(0), parking.isNeededFor(delivery.messageAt(0)))) {
                parking.park(delivery, List.of(0), halt.refusal());
            }
            return;
        }
        if (refused != null) {
            refuseManual(delivery, tags, refused);
        }
        settleTheRest(delivery, tags, refused == null ? List.of() : refused.positions());
    }

    private void refuseManual(RabbitDelivery delivery, DeliveryTags tags, Refused refused) {
        boolean recovered = isRecovered(delivery, refused);
        List<Integer> parked = recovered ? List.of() : toPark(delivery, refused);
        boolean confirmed = parking.park(delivery, parked, refused.refusal());
        for (int position : refused.positions()) {
            boolean kept = recovered || parked.contains(position);
            if (!confirmed) {
                tags.reject(delivery.tagAt(position), true);
            } else if (!kept || delivery.endsItsTag(position)) {
                tags.settle(delivery.tagAt(position), kept);
            }
        }
    }

    /** Gives back what the delivery did not get to, and settles each duplicate as its original is settled. */
    private static void settleTheRest(RabbitDelivery delivery, DeliveryTags tags, List<Integer> settled) {
        Delivery.Halt halt = delivery.halt();
        for (Envelope envelope : delivery.envelopes()) {
            if (settled.contains(envelope.position())) {
                continue;
            }
            long tag = delivery.tagAt(envelope.position());
            CompletableFuture<Boolean> original = envelope.original();
            if (halt != null && envelope.position() >= halt.position()) {
                tags.reject(tag, true);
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
    private RuntimeException deferred(String reason, RabbitDelivery delivery) {
        return amqp.listenerFailure(new Deferred(reason), delivery.messageAt(0));
    }

    static boolean isDeferred(Throwable failure) {
        return failure.getCause() instanceof Deferred;
    }

    private static final class Deferred extends ImmediateRequeueAmqpException {

        private static final long serialVersionUID = 1;

        Deferred(String reason) {
            super(reason);
        }
    }
}
