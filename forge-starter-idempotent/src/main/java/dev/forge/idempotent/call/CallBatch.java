package dev.forge.idempotent.call;

import dev.forge.idempotent.engine.ClaimResult;
import dev.forge.idempotent.engine.KeyGroup;
import dev.forge.idempotent.spi.Batch;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Decision;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.support.Futures;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Claims the keys of a list of calls in one round trip, for the template and for batch listeners. */
public final class CallBatch implements Batch {

    private final List<GuardedCall> calls = new ArrayList<>();
    private final Set<Digest> keys = new HashSet<>();
    private final BitSet repeats = new BitSet();
    private final Map<Integer, CompletableFuture<ClaimResult>> claims = new HashMap<>();
    private final List<Execution> won = new ArrayList<>();
    private int next;

    @Override
    public void add(Call call) {
        repeats.set(calls.size(), !keys.add(call.digest()));
        calls.add((GuardedCall) call);
        claimAhead(calls.size() - 1);
    }

    /** Whether the next call has the key of an earlier one. */
    public boolean nextRepeats() {
        return repeats.get(next);
    }

    @Override
    public Decision next() {
        GuardedCall call = calls.get(next);
        CompletableFuture<ClaimResult> claimed = claims.remove(next++);
        ClaimResult result = call.calls.engine().await(claimed == null ? claim(call) : claimed);
        boolean mayWait = won.isEmpty() && call.entry.patience() != null;
        Decision decision = mayWait && result instanceof ClaimResult.Waiting ? null : call.decide(result);
        if (decision == null || (mayWait && decision.isBusy())) {
            close();
            decision = BlockingWait.forDecision(call, result);
            if (!(decision instanceof Decision.Refuse)) {
                IntStream.range(next, calls.size()).forEach(this::claimAhead);
            }
        }
        if (decision instanceof Decision.Run run) {
            won.add((Execution) run.completion());
        }
        return decision;
    }

    private void claimAhead(int index) {
        if (!repeats.get(index)) {
            claims.put(index, claim(calls.get(index)));
        }
    }

    private static CompletableFuture<ClaimResult> claim(GuardedCall call) {
        return call.claim.ask(call.entry.patience() != null);
    }

    @Override
    public @Nullable Object invoke(Invocation body) throws Throwable {
        return Execution.invokeTogether(won, body);
    }

    @Override
    public void close() {
        if (!claims.isEmpty()) {
            Futures.await(Futures.all(claims.values().stream().map(KeyGroup::giveBack)));
            claims.clear();
        }
    }
}
