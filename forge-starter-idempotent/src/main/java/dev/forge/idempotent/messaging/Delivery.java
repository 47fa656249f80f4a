package dev.forge.idempotent.messaging;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.caller.Parent;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.SetUpFault;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One message or batch, while its container hands it to the listener. A broker's hook describes the messages, calls
 * {@link #run}, and then does what {@link #halt} and the envelopes say.
 *
 * <p>A message that must come again leaves the listener method without an exception. So no error handler or retrying
 * advice between the hook and the method can count it as a failure, or swallow it.
 */
public abstract class Delivery {

    /**
     * The default hold where each redelivery counts against the message. Those brokers wait much longer for a consumer.
     */
    protected static final Duration LONG_HOLD = Duration.ofMinutes(5);

    private static final Log log = LogFactory.getLog(Delivery.class);
    private static final ThreadLocal<@Nullable Delivery> CURRENT = new ThreadLocal<>();

    /**
     * Where a delivery stopped. The messages before this position are dealt with, and those after it must come again.
     *
     * @param reason for people to read
     */
    public record Halt(int position, String reason, IdempotentException refusal) {

        /** Whether the message at the position comes again too. If not, it takes the dead-letter path. */
        public boolean defers() {
            return Refusals.isTemporary(refusal);
        }
    }

    final BindingAttempts binding = new BindingAttempts();

    private final List<ListenerMethod> methods;
    private final boolean batch;
    private final boolean managed;
    private @Nullable Halt halt;

    /** Whether the listener method is running, so that a further call of it is not the container's. */
    private boolean inside;

    /** Whether a guarded listener has dealt with any refusal of this attempt. */
    private boolean guarded;

    private long heldNanos;

    /**
     * @param methods the guarded ones among those that the container calls
     * @param managed whether the container has a transaction manager
     */
    protected Delivery(List<ListenerMethod> methods, boolean batch, boolean managed) {
        this.methods = methods;
        this.batch = batch;
        this.managed = managed;
    }

    static @Nullable Delivery current() {
        return CURRENT.get();
    }

    /** The messages that the listener method is given, in order. */
    protected abstract List<Envelope> envelopes();

    protected abstract boolean isStopping();

    /**
     * How long the message may be held before it is given back.
     *
     * @param declared whether {@code waitFor} is the annotation's own
     */
    protected Duration patience(Duration waitFor, boolean declared) {
        return declared ? waitFor : LONG_HOLD;
    }

    public final boolean isBatch() {
        return batch;
    }

    /** The payload in an argument, which may be the broker's own kind of message. */
    protected abstract @Nullable Object payloadOf(Object argument);

    /** The message as the broker delivered it, to compare when an id returns that the broker may have reused. */
    protected @Nullable Object verbatim(Envelope envelope) {
        return null;
    }

    protected boolean isTombstone(Envelope envelope) {
        return false;
    }

    /** An exception that the container does not retry. */
    protected RuntimeException notRetryable(String reason, Throwable cause) {
        return new IllegalStateException(reason, cause);
    }

    /** How often the broker has counted a failure against the message. */
    protected int redeliveries() {
        return 0;
    }

    /** The container's transaction, if it has one. */
    protected @Nullable PendingAck transaction() {
        return managed ? CommitListener.current() : null;
    }

    protected @Nullable PendingCalls pendingCalls() {
        return null;
    }

    /** The method is about to run with these messages. */
    protected void aboutToRun(List<Envelope> given) {}

    /**
     * The index in the method's list of the item that a batch's exception names, or -1. The items before it are done.
     */
    protected int failedIndex(Throwable failure) {
        return -1;
    }

    /** Whether the method has acknowledged this item of its list, which then stays done if the method throws. */
    protected boolean isAcknowledged(int index) {
        return false;
    }

    /**
     * The exception for the container, whose batch has the duplicates too. So it must name the item, and not its index.
     */
    protected Throwable withFailedItem(Throwable failure, Envelope envelope) {
        return failure;
    }

    /**
     * An id names one send, so a copy that the listener sends on must not pass for the original. This marks the
     * messages before each attempt, in a way that such a copy inherits along with the id.
     */
    protected void markIds() {}

    /**
     * An attempt has ended. A message that has failed or is held must lose its mark, since it is still the same message
     * wherever the container's error handling sends it.
     */
    protected void attemptEnded(boolean consumed) {}

    /** Runs the container's own listener. */
    public final @Nullable Object run(Invocation listener) throws Throwable {
        Delivery outer = CURRENT.get();
        CURRENT.set(this);
        try {
            Object reply = haltingOnRefusal(listener);
            binding.throwWithheld();
            return reply;
        } finally {
            CURRENT.set(outer);
        }
    }

    /** Runs the listener as if it had not been tried yet, for retries that stand between the container and the method. */
    final @Nullable Object anew(Invocation listener) throws Throwable {
        halt = null;
        guarded = false;
        return haltingOnRefusal(listener);
    }

    private @Nullable Object haltingOnRefusal(Invocation listener) throws Throwable {
        try {
            return attempt(listener);
        } catch (Throwable failure) {
            if (Futures.causes(failure).anyMatch(NoReply.class::isInstance)) {
                return null;
            }
            IdempotentException nested = guarded ? null : Refusals.in(failure);
            if (nested == null || (isBatch() && !Refusals.isTemporary(nested))) {
                throw failure;
            }
            Halt halted = haltAfterNested(0, "A listener", nested);
            if (!halted.defers()) {
                throw notRetryable(halted.reason(), failure);
            }
            return null;
        }
    }

    /**
     * One attempt at the messages, as the parent of the guarded calls in it. So a listener that has charged and then
     * thrown is given the charge's result the next time, whether or not it is guarded itself.
     */
    public final @Nullable Object attempt(Invocation listener) throws Throwable {
        boolean consumed = false;
        markIds();
        try {
            Object reply = asParent(listener);
            consumed = halt == null;
            return reply;
        } finally {
            attemptEnded(consumed);
        }
    }

    private @Nullable Object asParent(Invocation listener) throws Throwable {
        List<Envelope> all = envelopes();
        String group = all.isEmpty() ? "" : all.get(0).group;
        List<Object> ids = all.stream().map(Envelope::identity).toList();
        return Parent.with(isBatch() ? new Parent(group, ids) : new Parent(List.of(group, ids), null), listener);
    }

    /** Null if every message was dealt with. */
    public final @Nullable Halt halt() {
        return halt;
    }

    /** How long this delivery has waited. */
    public final Duration held() {
        return Duration.ofNanos(heldNanos);
    }

    /** The listener method, if this call of it comes from the container. Null if other code makes the call. */
    final @Nullable ListenerMethod callOf(GuardedMethod method) {
        if (!inside) {
            for (ListenerMethod candidate : methods) {
                if (candidate.is(method)) {
                    return candidate;
                }
            }
        }
        return null;
    }

    /** Guards the container's call of the method. With retry advice, that happens once for each attempt. */
    final @Nullable Object handle(ListenerMethod method, MethodInvocation invocation) throws Throwable {
        inside = true;
        guarded = true;
        halt = null;
        try {
            Object reply = new BatchProcessor(this, method, invocation).run();
            binding.guardedFunctionReturned();
            return reply;
        } finally {
            inside = false;
            // A function that is composed after this one may be a listener with no annotation.
            guarded = halt != null || !method.isFunction;
        }
    }

    final void heldFor(long nanos) {
        heldNanos += nanos;
    }

    final Halt haltAt(int position, String listener, IdempotentException refusal) {
        boolean defers = Refusals.isTemporary(refusal);
        String reason = listener + (defers ? " gives a message back (" : " cannot take a message (") + refusal.code()
                + "): " + refusal.getMessage();
        if (!defers || SetUpFault.is(refusal)) {
            log.error(reason);
        }
        halt = new Halt(position, reason, refusal);
        return halt;
    }

    /** Gives back the rest of a batch, so that the method gets fewer items at once. */
    final void deferFrom(int position, String listener) {
        haltAt(position, listener, ErrorCode.IN_PROGRESS.exception("A smaller batch goes first."));
    }

    final Halt haltAfterNested(int position, String listener, IdempotentException refusal) {
        Halt halted = haltAt(position, listener, refusal);
        pause();
        return halted;
    }

    /** Pauses before a message is given back without a wait for its key, or it would come again at once and spin. */
    final void pause() {
        if (halt != null && halt.defers()) {
            Duration pause = Duration.ofSeconds(1L << Math.min(redeliveries(), Byte.SIZE));
            hold(patience(pause, true));
        }
    }

    /** Holds the messages for this long, unless the container stops first. */
    protected final void hold(Duration pause) {
        Futures.awaitWhile(new CompletableFuture<>(), new HoldTimer(this, () -> pause));
    }

    /**
     * Thrown in place of returning null from a method that did not run, if its type is primitive or the next function
     * would be called with the null.
     */
    static final class NoReply extends RuntimeException {

        private static final long serialVersionUID = 1;

        NoReply() {
            super("The listener method did not run, so it has no reply", null, false, false);
        }
    }
}
