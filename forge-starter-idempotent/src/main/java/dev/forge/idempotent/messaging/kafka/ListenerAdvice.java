package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.Delivery;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.support.Acknowledgment;

/** Makes a delivery of each call that a container makes to its listener. */
final class ListenerAdvice implements MethodInterceptor {

    private final Subscription subscription;

    @SuppressWarnings("ThreadLocalUsage") // Each of a container's threads is one consumer.
    private final ThreadLocal<Member> members = ThreadLocal.withInitial(Member::new);

    ListenerAdvice(Subscription subscription) {
        this.subscription = subscription;
    }

    Member member() {
        return members.get();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        if (name.equals("onMessage")) {
            deliver(call);
            return null;
        }
        if (name.equals("onPartitionsRevoked") && call.getArguments()[0] instanceof Collection<?> partitions) {
            member().revoke(partitions);
        } else if (name.equals("unregisterSeekCallback")) {
            member().revokeAll();
            members.remove();
        }
        return call.proceed();
    }

    private void deliver(MethodInvocation call) throws Throwable {
        @Nullable Object[] arguments = call.getArguments();
        Member member = member();
        member.deferred = null;
        boolean tracked = subscription.isManual() && !subscription.methods().isEmpty();
        Acknowledgment real =
                tracked && arguments.length > 1 && arguments[1] instanceof Acknowledgment given ? given : null;
        KafkaDelivery delivery =
                new KafkaDelivery(subscription, member, Objects.requireNonNull(arguments[0]), real != null);
        ManualAck ack = real == null ? null : new ManualAck(real, delivery, member);
        if (ack != null) {
            arguments[1] = ack;
        }
        try {
            delivery.run(call::proceed);
        } catch (Throwable failure) {
            if (ack != null) {
                ack.failed();
            }
            throw failure;
        } finally {
            member.held = member.held.plus(delivery.held());
        }
        Delivery.Halt halt = delivery.halt();
        boolean committable = ack == null || ack.returned();
        if (halt == null || (ack != null && ack.isNacked())) {
            return;
        }
        List<ConsumerRecord<?, ?>> rest = delivery.recordsFrom(halt.position());
        if (halt.defers()) {
            Deferred deferred = new Deferred(halt, rest, committable);
            member.deferred = subscription.transacted() ? null : deferred;
            member.held = Duration.ZERO;
            throw deferred;
        }
        if (delivery.isBatch()) {
            throw new BatchListenerFailedException(
                    halt.reason(), new NotRetryable(halt.reason(), halt.refusal()), rest.get(0));
        }
    }
}
