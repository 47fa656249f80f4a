package dev.forge.idempotent.messaging;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.aop.GuardedMethod;
import dev.forge.idempotent.call.Call;
import dev.forge.idempotent.call.Execution;
import dev.forge.idempotent.codec.Digest;
import dev.forge.idempotent.engine.Claim;
import dev.forge.idempotent.engine.Verdict;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.store.Futures;
import dev.forge.idempotent.store.Result;
import dev.forge.idempotent.store.StoredRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Decides what becomes of each message in one call of a listener method. A single message is a batch of one.
 *
 * <p>All keys are asked for at once, and the answers are taken in order: a new message is kept for the method, a done
 * one is skipped, and any other halts the delivery there. It waits for a busy key only while it holds none, so batches
 * that overlap cannot deadlock.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The engine sees a completion through. Releases are waited for.
final class Handling {

    private static final Log log = LogFactory.getLog(Handling.class);
    private static final CompletableFuture<Boolean> DONE = CompletableFuture.completedFuture(true);

    private final Delivery delivery;
    private final ListenerMethod method;
    private final MethodInvocation invocation;
    private final List<Item> items = new ArrayList<>();
    private final Map<Digest, Item> firsts = new HashMap<>();
    private final List<Item> fresh = new ArrayList<>();
    private final List<Execution> executions = new ArrayList<>();
    private @Nullable Hold hold;
    private @Nullable Object reply;
    private boolean reentered;

    Handling(Delivery delivery, ListenerMethod method, MethodInvocation invocation) {
        this.delivery = delivery;
        this.method = method;
        this.invocation = invocation;
    }

    @Nullable
    Object run() throws Throwable {
        List<Envelope> envelopes = delivery.envelopes();
        IdempotentException keyless = makeKeys(envelopes);
        try {
            if (sort() && keyless != null) {
                delivery.haltAt(envelopes.get(items.size()).position(), method.label(), keyless);
            }
        } catch (RuntimeException | Error failure) {
            giveBack(0);
            awaitAll(executions.stream().map(Execution::fail));
            throw failure;
        }
        if (reentered) {
            return invocation.proceed();
        }
        if (!fresh.isEmpty()) {
            invoke();
        }
        Delivery.Halt halt = delivery.halt();
        if (halt != null && !halt.defers() && !delivery.isBatch()) {
            throw delivery.notRetryable(halt.reason(), halt.refusal());
        }
        if (reply == null && method.returnsPrimitive()) {
            throw new Delivery.NoValue();
        }
        return reply;
    }

    /** Makes keys up to the first message that has none, and tells what is wrong with that one. */
    private @Nullable IdempotentException makeKeys(List<Envelope> envelopes) {
        if (delivery.isBatch()) {
            method.checkSize(invocation.getArguments(), envelopes.size());
        }
        envelopes.forEach(envelope -> envelope.repeats(null));
        for (Envelope envelope : envelopes) {
            try {
                Item item = new Item(delivery, method, invocation.getArguments(), items.size(), envelope);
                firsts.putIfAbsent(item.call().key().digest(), item);
                items.add(item);
            } catch (IdempotentException keyless) {
                return keyless;
            }
        }
        return null;
    }

    /** Sorts the messages into new and done ones, and tells whether it got through all of them. */
    private boolean sort() {
        claimFrom(0);
        for (Item item : items) {
            try {
                if (!take(item, verdictOf(item))) {
                    giveBack(item.index + 1);
                    return false;
                }
            } catch (IdempotentException unreadable) {
                giveBack(item.index + 1);
                delivery.haltAt(item.envelope.position(), method.label(), unreadable);
                return false;
            }
        }
        return true;
    }

    private void claimFrom(int index) {
        for (Item item : items.subList(index, items.size())) {
            if (originalOf(item) == null) {
                item.claim();
            }
        }
    }

    private Verdict verdictOf(Item item) {
        CompletableFuture<Verdict> claimed = item.takeClaim();
        Unsettled.Original original = claimed == null ? originalOf(item) : null;
        if (original != null) {
            if (!item.call().key().fingerprint().matches(original.fingerprint())) {
                return new Verdict.Refused(ErrorCode.CONFLICT);
            }
            item.envelope.repeats(original.done());
            return new Verdict.Done(
                    new StoredRecord(KeyState.DONE, 0, original.fingerprint(), null, original.result()));
        }
        Verdict verdict = Futures.await(claimed == null ? item.call().claim() : claimed);
        if (!Hold.isBusy(verdict) || !fresh.isEmpty()) {
            return Hold.cutShort(verdict);
        }
        giveBack(item.index + 1);
        if (hold == null) {
            hold = new Hold(delivery, method.patience(delivery));
        }
        verdict = hold.decide(item.call(), verdict);
        if (!(verdict instanceof Verdict.Refused)) {
            claimFrom(item.index + 1);
        }
        return verdict;
    }

    /** An earlier message of this consumer's that has the same key, and cannot be waited for. */
    private Unsettled.@Nullable Original originalOf(Item item) {
        CallKey key = item.call().key();
        Item first = firsts.getOrDefault(key.digest(), item);
        if (first.index != item.index) {
            Receipt receipt = first.envelope.receipt();
            CompletableFuture<Boolean> ran = receipt == null ? DONE : receipt.outcome();
            return new Unsettled.Original(
                    first.call().key().fingerprint(),
                    Result.NULL,
                    Objects.requireNonNullElse(first.envelope.original(), ran));
        }
        Unsettled unsettled = delivery.unsettled();
        // A lock may be taken again within one transaction, but not while another thread may be at work under it.
        boolean waits = item.call().mode() == Mode.EXCLUSIVE && item.envelope.receipt() != null;
        return unsettled == null || waits ? null : unsettled.find(key);
    }

    private boolean take(Item item, Verdict verdict) {
        Call call = item.call();
        if (verdict instanceof Claim claim) {
            fresh.add(item);
            executions.add(call.start(claim));
            Receipt receipt = item.envelope.receipt();
            if (receipt != null) {
                receipt.holdsKeyFor(call.operation().terms().lease());
            }
            return true;
        }
        if (call.isReentry(verdict)) {
            item.envelope.repeats(null);
            reentered = true;
            return true;
        }
        reply = call.answer(verdict);
        if (verdict instanceof Verdict.Refused refused) {
            delivery.haltAt(item.envelope.position(), method.label(), call.refusal(refused.error()));
            return false;
        }
        skip(item);
        return true;
    }

    private void skip(Item item) {
        if (item.envelope.original() == null) {
            item.envelope.repeats(DONE);
        }
        if (item.call().key().kind() == KeyKind.DERIVED) {
            log.warn(method.label() + " skipped a message that has no id, because it has handled an equal payload."
                    + " Give each message an id, or set key on @Idempotent.");
        }
    }

    private void giveBack(int index) {
        awaitAll(items.subList(index, items.size()).stream()
                .map(Item::takeClaim)
                .filter(Objects::nonNull)
                .map(Call::abandon));
    }

    private void invoke() throws Throwable {
        try {
            reply = delivery.isBatch() ? invokeBatch() : executions.get(0).invoke(GuardedMethod.now(invocation));
        } catch (Throwable failure) {
            failed(failure);
            return;
        }
        if (executions.get(0).wasDoneBefore()) {
            foundInLedger(fresh.get(0), executions.get(0));
            return;
        }
        if (executions.get(0).isFailure(reply)) {
            awaitAll(executions.stream().map(Execution::fail));
            return;
        }
        for (int i = 0; i < fresh.size(); i++) {
            succeeded(fresh.get(i), executions.get(i));
        }
    }

    private @Nullable Object invokeBatch() throws Throwable {
        List<Integer> indexes = fresh.stream().map(item -> item.index).toList();
        MethodInvocation filtered =
                ((ProxyMethodInvocation) invocation).invocableClone(method.only(indexes, invocation.getArguments()));
        delivery.giving(fresh.stream().map(item -> item.envelope).toList());
        return Execution.invokeTogether(executions, GuardedMethod.later(filtered));
    }

    private void foundInLedger(Item item, Execution execution) {
        Futures.await(execution.returned(reply));
        reply = execution.answer(reply);
        if (item.refusal() instanceof IdempotentException.Conflict conflict) {
            delivery.haltAt(item.envelope.position(), method.label(), conflict);
        } else {
            skip(item);
        }
    }

    private void succeeded(Item item, Execution execution) {
        Result result = delivery.isBatch() || !execution.wantsResult() ? Result.NULL : execution.encode(reply);

        // The call itself follows a transaction that tells of its end.
        boolean followed = TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.isActualTransactionActive();
        Receipt receipt = Receipt.both(item.envelope.receipt(), followed ? null : delivery.transaction());
        if (receipt == null) {
            execution.succeed(result);
            return;
        }
        Unsettled unsettled = delivery.unsettled();
        if (unsettled != null) {
            unsettled.add(item.call().key(), result, receipt);
        }
        CompletableFuture<?> settled =
                receipt.then(confirmed -> confirmed ? execution.succeed(result) : execution.fail());
        if (!receipt.outcome().getNow(true)) {
            Futures.await(settled);
        }
    }

    /** Throws the failure on, unless it is a nested call's refusal that halts the delivery. */
    private void failed(Throwable failure) throws Throwable {
        reply = null;
        int blamed = delivery.blamed(failure);
        int done = Math.max(blamed, 0);
        executions.subList(0, done).forEach(execution -> execution.succeed(Result.NULL));
        // What comes after the item that is blamed has not run, so no exception can make its outcome unknown.
        int tried = blamed < 0 ? executions.size() : blamed + 1;
        awaitAll(Stream.concat(
                executions.subList(done, tried).stream().map(execution -> execution.threw(failure)),
                executions.subList(tried, executions.size()).stream().map(Execution::fail)));
        Envelope first = fresh.get(done).envelope;
        IdempotentException nested = Delivery.refusalIn(failure);
        if (nested == null) {
            throw blamed < 0 ? failure : delivery.blame(failure, first);
        }
        Delivery.Halt halt = delivery.haltAfterNested(first.position(), method.label(), nested);
        if (!halt.defers() && blamed < 0) {
            throw delivery.notRetryable(halt.reason(), failure);
        }
    }

    private static void awaitAll(Stream<CompletableFuture<?>> settlements) {
        Futures.await(CompletableFuture.allOf(settlements.toArray(CompletableFuture<?>[]::new)));
    }
}
