package dev.forge.idempotent.messaging;

import dev.forge.idempotent.spi.Invocation;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Delivery} keeps for a binding of Spring Cloud Stream, which has retries and error handling of its own
 * between the container and the function, and sends the function's outputs.
 */
public final class BindingAttempts {

    private boolean lastFunction;
    private boolean sendsStoredReply;
    private int replies;

    /** A refusal that is kept from Stream's retries, and thrown to the container afterwards. */
    private @Nullable RuntimeException withheld;

    BindingAttempts() {}

    /**
     * Runs one attempt. To the binding, a held or refused message looks like a success.
     *
     * @param composed whether the message passes several functions
     * @param send tells whether the message was taken
     */
    public static boolean run(boolean composed, BooleanSupplier send) {
        Delivery delivery = Delivery.current();
        return delivery == null ? send.getAsBoolean() : delivery.binding.run(delivery, composed, send);
    }

    private boolean run(Delivery delivery, boolean composed, BooleanSupplier send) {
        lastFunction = !composed;
        sendsStoredReply = false;
        replies = 0;
        try {
            return !Boolean.FALSE.equals(Invocation.unchecked(() -> delivery.anew(send::getAsBoolean)));
        } catch (RuntimeException failure) {
            if (Refusals.in(failure) == null) {
                throw failure;
            }
            Delivery.Halt halted = delivery.halt();
            withheld = halted == null ? failure : delivery.notRetryable(halted.reason(), failure);
            return true;
        }
    }

    /**
     * A name for the message that this thread is about to send. A duplicate sends a guarded function's stored outputs
     * again, so those get the same names each time, and their consumers see duplicates too.
     */
    public static String nameNextSend() {
        Delivery delivery = Delivery.current();
        if (delivery == null || !delivery.binding.sendsStoredReply) {
            return UUID.randomUUID().toString();
        }
        Envelope input = delivery.envelopes().get(0);
        String name = input.group + "/" + input.identity() + "/" + delivery.binding.replies++;
        return UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8)).toString();
    }

    void guardedFunctionReturned() {
        sendsStoredReply = lastFunction;
    }

    void throwWithheld() {
        if (withheld != null) {
            throw withheld;
        }
    }
}
