package dev.forge.idempotent.messaging.rabbit;

import dev.forge.idempotent.messaging.Refusals;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.retry.RepublishMessageRecoverer;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * Keeps the application's retry advice from swallowing a refusal. A recoverer that only logs returns as if the work
 * were done, and the container would acknowledge the message.
 */
final class RetryWatch {

    private static final String ATTRIBUTE = RetryWatch.class.getName();

    /** The innermost advice of the chain, which sees each attempt begin and end. */
    static final MethodInterceptor INNER_ADVICE = call -> {
        if (!(((ProxyMethodInvocation) call).getUserAttribute(ATTRIBUTE) instanceof RetryWatch watch)) {
            return call.proceed();
        }
        watch.refused = null;
        try {
            return watch.delivery.attempt(call::proceed);
        } catch (RuntimeException failure) {
            watch.refused = Refusals.in(failure) == null ? null : failure;
            throw failure;
        }
    };

    private final RabbitDelivery delivery;
    private @Nullable RuntimeException refused;

    private RetryWatch(RabbitDelivery delivery) {
        this.delivery = delivery;
    }

    /** Runs the application's advice, and throws the refusal of its last attempt unless it has kept the message. */
    static @Nullable Object proceed(MethodInvocation call, RabbitDelivery delivery) throws Throwable {
        RetryWatch watch = new RetryWatch(delivery);
        ((ProxyMethodInvocation) call).setUserAttribute(ATTRIBUTE, watch);
        try {
            call.proceed();
        } catch (RuntimeException failure) {
            throw watch.refused == null || Refusals.in(failure) != null ? failure : watch.refused;
        }
        if (watch.refused != null && !delivery.isRepublished()) {
            throw watch.refused;
        }
        return null;
    }

    /**
     * Whether a {@link RepublishMessageRecoverer} has handled the message in this delivery. It copies the routing key
     * to a header, so the two are then the same object. A header from an earlier failure was read from the wire, and is
     * another object.
     */
    @SuppressWarnings("ReferenceEquality")
    static boolean isRepublished(MessageProperties message) {
        Object routingKey = message.getReceivedRoutingKey();
        return routingKey != null
                && message.getHeaders().get(RepublishMessageRecoverer.X_ORIGINAL_ROUTING_KEY) == routingKey;
    }
}
