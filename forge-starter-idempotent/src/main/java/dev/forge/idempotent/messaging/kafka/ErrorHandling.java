package dev.forge.idempotent.messaging.kafka;

import dev.forge.idempotent.messaging.ContainerHook;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.DefaultErrorHandler;

/** Keeps {@link Redelivery} before a container's error handler and after-rollback processor. */
final class ErrorHandling {

    /** The advice for the container's listener. */
    final KafkaAdvice listener;

    private final AbstractMessageListenerContainer<Object, Object> container;
    private final boolean transacted;
    private final boolean batch;
    private final KafkaParking parking;
    private @Nullable CommonErrorHandler handler;
    private @Nullable AfterRollbackProcessor<Object, Object> processor;

    ErrorHandling(
            AbstractMessageListenerContainer<Object, Object> container,
            Subscription subscription,
            boolean batch,
            KafkaParking parking) {
        this.container = container;
        this.transacted = subscription.transacted();
        this.batch = batch;
        this.parking = parking;
        this.listener = new KafkaAdvice(subscription, parking, this::consumerStarts);
    }

    /** Wraps what is not wrapped yet, and tells whether there was any. */
    @SuppressWarnings({"unchecked", "ReferenceEquality"}) // The records' types are never used.
    synchronized boolean wrap() {
        CommonErrorHandler theirs = container.getCommonErrorHandler();
        boolean newHandler = theirs == null ? !transacted : theirs != handler;
        boolean newProcessor = transacted && container.getAfterRollbackProcessor() != processor;
        if (newHandler) {
            theirs = theirs == null ? new DefaultErrorHandler() : theirs;
            parking.noteErrorHandler(theirs, batch);
            handler = (CommonErrorHandler) ContainerHook.advise(theirs, new Redelivery(listener));
            container.setCommonErrorHandler(handler);
        }
        if (newProcessor) {
            Object rollback = container.getAfterRollbackProcessor();
            if (theirs == null) {
                parking.noteErrorHandler(rollback, batch);
            }
            processor =
                    (AfterRollbackProcessor<Object, Object>) ContainerHook.advise(rollback, new Redelivery(listener));
            container.setAfterRollbackProcessor(processor);
        }
        return newHandler || newProcessor;
    }

    /**
     * Restarts the container if the application has set another error handler since it was hooked. That one would count
     * a held record as a failure, and in the end skip it. A consumer reads its handler only when it starts.
     */
    private void consumerStarts() {
        if (container.isRunning() && wrap()) {
            container.stop(container::start);
        }
    }
}
