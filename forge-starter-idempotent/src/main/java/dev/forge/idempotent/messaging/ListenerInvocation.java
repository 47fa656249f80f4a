package dev.forge.idempotent.messaging;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.Batch;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Stage;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** One run of a listener method, with the messages whose keys it holds. */
@SuppressWarnings("FutureReturnValueIgnored") // The engine sees a completion through. Releases are waited for.
final class ListenerInvocation {

    private final Delivery delivery;
    private final ListenerMethod method;
    private final MethodInvocation invocation;
    private final Batch batch;
    private final List<MessageEntry> fresh = new ArrayList<>();
    private final List<Completion> completions = new ArrayList<>();
    private @Nullable Object reply;

    ListenerInvocation(Delivery delivery, ListenerMethod method, MethodInvocation invocation, Batch batch) {
        this.batch = batch;
        this.delivery = delivery;
        this.method = method;
        this.invocation = invocation;
    }

    void add(MessageEntry entry, Completion completion) {
        fresh.add(entry);
        completions.add(completion);
        PendingAck pendingAck = entry.envelope.pendingAck();
        if (pendingAck != null) {
            pendingAck.holdsKeyFor(method.guarded.policy().lease());
        }
    }

    int size() {
        return fresh.size();
    }

    /** Frees all keys. */
    void cancel() {
        awaitAll(completions.stream().map(Completion::fail));
    }

    /** Runs the method and returns its reply. Each key is settled, or left to an acknowledgement or commit. */
    @Nullable
    Object invoke() throws Throwable {
        try {
            reply = delivery.isBatch()
                    ? invokeBatch()
                    : completions.get(0).invoke(method.guarded.proceeding(invocation));
        } catch (Throwable failure) {
            failed(failure);
            return reply;
        }
        if (completions.get(0).ledgerDecision() != null) {
            foundInLedger(fresh.get(0), completions.get(0));
            return reply;
        }
        if (completions.get(0).isFailure(reply)) {
            cancel();
            return reply;
        }
        for (int i = 0; i < fresh.size(); i++) {
            succeeded(fresh.get(i), completions.get(i));
        }
        if (method.batchLimit() < Integer.MAX_VALUE) {
            method.limitBatches(2L * method.batchLimit());
        }
        return reply;
    }

    private @Nullable Object invokeBatch() throws Throwable {
        List<Integer> indexes = fresh.stream().map(entry -> entry.index).toList();
        delivery.aboutToRun(fresh.stream().map(entry -> entry.envelope).toList());
        return batch.invoke(method.guarded.proceeding(invocation, method.only(indexes, invocation.getArguments())));
    }

    private void foundInLedger(MessageEntry entry, Completion completion) {
        Futures.await(completion.returned(reply));
        reply = completion.answer(reply);
        if (new Decision.Refuse(ErrorCode.CONFLICT).equals(completion.ledgerDecision())) {
            delivery.haltAt(entry.envelope.position(), method.label(), entry.call.refusal(ErrorCode.CONFLICT));
        } else {
            entry.skip();
        }
    }

    private void succeeded(MessageEntry entry, Completion completion) {
        Result result = delivery.isBatch() || !completion.wantsResult() ? Result.NULL : completion.encode(reply);
        // If the transaction runs synchronizations, the call waits for its commit by itself.
        boolean followed = TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.isActualTransactionActive();
        PendingAck pendingAck = PendingAck.both(entry.envelope.pendingAck(), followed ? null : delivery.transaction());
        if (pendingAck == null) {
            completion.succeed(result);
            return;
        }
        PendingCalls pendingCalls = delivery.pendingCalls();
        if (pendingCalls != null) {
            pendingCalls.add(entry.call, result, pendingAck);
        }
        CompletableFuture<?> settled = completion.deferUntil(pendingAck, () -> result);
        if (pendingAck.ended() == Stage.Outcome.FAILED) {
            Futures.await(settled);
        }
    }

    /** Throws the failure on, unless it is a nested call's refusal that halts the delivery. */
    private void failed(Throwable failure) throws Throwable {
        reply = null;
        int failedIndex = delivery.failedIndex(failure);
        List<CompletableFuture<?>> releases = new ArrayList<>();
        int done = size();
        for (int i = 0; i < size(); i++) {
            Completion completion = completions.get(i);
            if (failedIndex < 0 ? delivery.isAcknowledged(i) : i < failedIndex) {
                completion.succeed(Result.NULL);
            } else {
                done = Math.min(done, i);
                // The items after the failed one have not run, so their keys are freed whatever the exception is.
                releases.add(failedIndex < 0 || i == failedIndex ? completion.threw(failure) : completion.fail());
            }
        }
        awaitAll(releases.stream());
        if (done == size()) {
            throw failure;
        }
        Envelope first = fresh.get(done).envelope;
        IdempotentException nested = Refusals.in(failure);
        if (nested == null) {
            throw failedIndex < 0 ? failure : delivery.withFailedItem(failure, first);
        }
        if (!Refusals.isTemporary(nested) && failedIndex < 0 && size() - done > 1) {
            // A guarded service has refused one item, and we cannot tell which. Halving the batch finds it, so that it
            // alone is parked.
            method.limitBatches((size() - done) / 2);
            delivery.deferFrom(first.position(), method.label());
            return;
        }
        method.limitBatches(Integer.MAX_VALUE);
        Delivery.Halt halt = delivery.haltAfterNested(first.position(), method.label(), nested);
        if (!halt.defers() && !delivery.isBatch()) {
            throw delivery.notRetryable(halt.reason(), failure);
        }
    }

    private static void awaitAll(Stream<CompletableFuture<?>> settlements) {
        Futures.await(Futures.all(settlements));
    }
}
