package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.messaging.Delivery;
import dev.forge.idempotent.messaging.Refusals;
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
final class KafkaAdvice implements MethodInterceptor {

    private final Subscription subscription;
    final KafkaParking parking;

    @SuppressWarnings("ThreadLocalUsage") // Each of a container's threads is one consumer.
    private final ThreadLocal<ConsumerState> states;

    /** {@code consumerStarts} runs on each consumer's thread, as soon as the listener hears of that consumer. */
    KafkaAdvice(Subscription subscription, KafkaParking parking, Runnable consumerStarts) {
        this.subscription = subscription;
        this.parking = parking;
        this.states = ThreadLocal.withInitial(() -> {
            consumerStarts.run();
            return new ConsumerState();
        });
    }

    ConsumerState state() {
        return states.get();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        if (name.equals("onMessage")) {
            deliver(call);
            return null;
        }
        if (name.equals("registerSeekCallback")) {
            state();
        } else if (name.equals("onPartitionsRevoked") && call.getArguments()[0] instanceof Collection<?> partitions) {
            state().revoke(partitions);
        } else if (name.equals("unregisterSeekCallback")) {
            state().revokeAll();
            states.remove();
        }
        return call.proceed();
    }

    private void deliver(MethodInvocation call) throws Throwable {
        @Nullable Object[] arguments = call.getArguments();
        ConsumerState state = state();
        state.deferred = null;
        state.keepsOffset = false;
        boolean tracked = subscription.isManual() && !subscription.methods().isEmpty();
        Acknowledgment real =
                tracked && arguments.length > 1 && arguments[1] instanceof Acknowledgment given ? given : null;
        KafkaDelivery delivery =
                new KafkaDelivery(subscription, state, Objects.requireNonNull(arguments[0]), real != null);
        ManualAck ack = real == null ? null : new ManualAck(real, delivery, state);
        if (ack != null) {
            arguments[1] = ack;
        }
        try {
            delivery.run(call::proceed);
        } catch (Throwable failure) {
            if (ack != null) {
                ack.failed();
            }
            throw delivery.isBatch() ? batchFailed(delivery, failure) : recordFailed(delivery, ack, failure);
        } finally {
            state.held = state.held.plus(delivery.held());
        }
        Delivery.Halt halt = delivery.halt();
        boolean committable = ack == null || ack.returned();
        if (halt == null || (ack != null && ack.isNacked())) {
            return;
        }
        List<ConsumerRecord<?, ?>> rest = delivery.recordsFrom(halt.position());
        if (halt.defers()) {
            throw defer(halt.reason(), halt.refusal(), rest, committable);
        }
        // A listener's own error handler has swallowed a record's refusal, so the container's will not see it.
        boolean parks = delivery.isBatch() ? parking.isNeededFor(rest.get(0), halt.refusal()) : parking.isOn();
        if (parks && !parking.park(rest.subList(0, 1), halt.refusal(), state)) {
            throw defer(halt.reason(), halt.refusal(), rest, committable);
        }
        if (delivery.isBatch()) {
            if (parks && ack != null && !ack.hasNoEarlierOpenRecord()) {
                // The error handler would commit the records that are still to be acknowledged.
                throw defer(halt.reason(), halt.refusal(), rest.subList(1, rest.size()), false);
            }
            throw new BatchListenerFailedException(
                    halt.reason(), new NotRetryable(halt.reason(), halt.refusal()), rest.get(0));
        }
    }

    /** Parks a record that was refused. The container's error handling is then told, as of any failure. */
    private Throwable recordFailed(KafkaDelivery delivery, @Nullable ManualAck ack, Throwable failure) {
        Delivery.Halt halt = delivery.halt();
        if (halt == null || halt.defers()) {
            return failure;
        }
        List<ConsumerRecord<?, ?>> record = delivery.recordsFrom(0);
        boolean parks = parking.isNeededFor(record.get(0), halt.refusal());
        if (parks && !parking.park(record, halt.refusal(), state())) {
            return defer(halt.reason(), halt.refusal(), record, false);
        }
        if (ack != null && !subscription.acksInAnyOrder() && !subscription.transacted()) {
            state().keepsOffset = parks || !ack.hasNoEarlierOpenRecord();
            if (parks) {
                ack.parked();
            }
        }
        return failure;
    }

    /**
     * Parks what a guarded service has refused to a batch listener with no annotation. That is the whole batch, unless
     * the exception names one record.
     */
    private Throwable batchFailed(KafkaDelivery delivery, Throwable failure) {
        IdempotentException refusal = delivery.halt() == null ? Refusals.in(failure) : null;
        // A transaction undoes the records before the one that is named, too.
        int failedIndex = refusal == null || subscription.transacted() ? -1 : delivery.failedIndex(failure);
        List<ConsumerRecord<?, ?>> rest = delivery.recordsFrom(Math.max(failedIndex, 0));
        if (refusal == null || rest.isEmpty() || !parking.isNeededFor(rest.get(0), refusal)) {
            return failure;
        }
        String reason = "A batch listener cannot take a record (" + refusal.code() + "): " + refusal.getMessage();
        if (!parking.park(failedIndex < 0 ? rest : rest.subList(0, 1), refusal, state())) {
            return defer(reason, refusal, rest, !subscription.isManual());
        }
        NotRetryable parked = new NotRetryable(reason, refusal);
        return failedIndex < 0 ? parked : new BatchListenerFailedException(reason, parked, rest.get(0));
    }

    private Deferred defer(String reason, Throwable cause, List<ConsumerRecord<?, ?>> records, boolean committable) {
        Deferred deferred = new Deferred(reason, cause, records, committable);
        state().deferred = subscription.transacted() ? null : deferred;
        state().held = Duration.ZERO;
        return deferred;
    }
}
