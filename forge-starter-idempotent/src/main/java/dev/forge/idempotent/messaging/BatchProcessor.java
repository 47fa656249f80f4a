package dev.forge.idempotent.messaging;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.Batch;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Digest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Decides on each message in one call of a listener method. A new message goes to the method, and one that is done is
 * skipped. The first that is busy or refused halts the delivery. A single message is a batch of one.
 */
final class BatchProcessor {

    private final Delivery delivery;
    private final ListenerMethod method;
    private final MethodInvocation invocation;
    private final List<MessageEntry> entries = new ArrayList<>();
    private final Map<Digest, MessageEntry> firsts = new HashMap<>();
    private final Map<MessageEntry, PendingCalls.Original> pending = new HashMap<>();
    private final Batch batch;
    private final ListenerInvocation fresh;
    private @Nullable Object reply;
    private boolean reentered;

    BatchProcessor(Delivery delivery, ListenerMethod method, MethodInvocation invocation) {
        this.delivery = delivery;
        this.method = method;
        this.invocation = invocation;
        this.batch = method.guarded.newBatch();
        this.fresh = new ListenerInvocation(delivery, method, invocation, batch);
    }

    @Nullable
    Object run() throws Throwable {
        List<Envelope> envelopes = delivery.envelopes();
        IdempotentException keyless = makeKeys(envelopes);
        if (keyless != null && method.guarded.isDryRun()) {
            return invocation.proceed();
        }
        try (batch) {
            entries.forEach(this::claim);
            if (decideAll() && keyless != null) {
                delivery.haltAt(envelopes.get(entries.size()).position(), method.label(), keyless);
                if (fresh.size() == 0) {
                    delivery.pause();
                }
            }
        } catch (RuntimeException | Error failure) {
            fresh.cancel();
            throw failure;
        }
        if (reentered) {
            return invocation.proceed();
        }
        if (fresh.size() > 0) {
            reply = fresh.invoke();
        }
        Delivery.Halt halt = delivery.halt();
        if (halt != null && !halt.defers() && !delivery.isBatch()) {
            throw delivery.notRetryable(halt.reason(), halt.refusal());
        }
        if (reply == null
                && (method.returnsPrimitive()
                        || (method.mayFeedNextFunction() && (halt != null || fresh.size() == 0)))) {
            throw new Delivery.NoReply();
        }
        return reply;
    }

    /** Makes the messages' keys in order. It stops at the first message that has none, and returns the reason. */
    private @Nullable IdempotentException makeKeys(List<Envelope> envelopes) {
        envelopes.forEach(envelope -> envelope.setOriginal(null));
        HoldTimer holdTimer = new HoldTimer(delivery, () -> method.patience(delivery));
        try {
            if (delivery.isBatch()) {
                method.checkSize(invocation.getArguments(), envelopes.size());
            }
            for (Envelope envelope : envelopes) {
                entries.add(new MessageEntry(
                        delivery, method, invocation.getArguments(), entries.size(), envelope, holdTimer));
            }
            return null;
        } catch (RuntimeException failure) {
            // A key generator's own exception would go to the container, which by default drops the message in the end.
            IdempotentException refusal = Refusals.in(failure);
            if (refusal == null) {
                refusal = ErrorCode.KEY_INVALID.exception(
                        "Making its key failed with " + failure.getClass().getName());
                refusal.addSuppressed(failure);
            }
            return refusal.reference() == null ? method.guarded.report(refusal) : refusal;
        }
    }

    /**
     * A duplicate of a message that this consumer has yet to acknowledge claims nothing. It would wait for that
     * acknowledgement, which may only come once the consumer has got past the duplicate.
     */
    private void claim(MessageEntry entry) {
        if (entry.call.isDryRun()) {
            batch.add(entry.call);
            return;
        }
        if (firsts.putIfAbsent(entry.call.digest(), entry) != null) {
            return;
        }
        PendingCalls calls = delivery.pendingCalls();
        // A lock may be taken again within one transaction, but not while another thread may still be running under it.
        boolean waits = method.isLock() && entry.envelope.pendingAck() != null;
        PendingCalls.Original original = calls == null || waits ? null : calls.find(entry.call.digest());
        if (original == null) {
            batch.add(entry.call);
        } else {
            pending.put(entry, original);
        }
    }

    /** Returns false if a message has halted the delivery. */
    private boolean decideAll() {
        for (MessageEntry entry : entries) {
            if (fresh.size() >= method.batchLimit()) {
                delivery.deferFrom(entry.envelope.position(), method.label());
                return false;
            }
            try {
                take(entry, decide(entry));
            } catch (IdempotentException refusal) {
                delivery.haltAt(entry.envelope.position(), method.label(), refusal);
                return false;
            }
        }
        return true;
    }

    private Decision decide(MessageEntry entry) {
        if (entry.call.isDryRun()) {
            return batch.next();
        }
        MessageEntry first = firsts.getOrDefault(entry.call.digest(), entry);
        PendingCalls.Original original = first.index == entry.index ? pending.get(entry) : first.asOriginal();
        if (original == null) {
            return batch.next();
        }
        Decision decision = entry.call.judge(original.record(), true);
        if (MessageEntry.isSkip(decision)) {
            entry.envelope.setOriginal(original.done());
        }
        return decision;
    }

    private void take(MessageEntry entry, Decision decision) {
        if (decision instanceof Decision.Run run) {
            fresh.add(entry, run.completion());
        } else if (decision instanceof Decision.Reenter) {
            reentered = true;
        } else {
            reply = entry.call.answer(decision);
            if (decision instanceof Decision.Refuse refuse && !MessageEntry.isSkip(decision)) {
                throw entry.call.refusal(refuse.error());
            }
            entry.skip();
        }
    }
}
