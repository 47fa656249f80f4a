package dev.forge.idempotent.engine;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The settlements that the store has not accepted. When it is full the oldest go, and the outage counts them. */
@SuppressWarnings("FutureReturnValueIgnored") // What is not confirmed stays for the next tick.
final class Backlog {

    private static final int BATCH = 256;

    private record Item(Claim claim, int bytes) {}

    private final Engine.Limits limits;
    private final Outage outage;
    private final Executor timer;
    private final Map<Long, Item> byOwner = new LinkedHashMap<>();

    /** The owners still to try in this round, so that a dead shard's records do not hold up the others. */
    private final Queue<Long> round = new ArrayDeque<>();

    private long bytes;
    private volatile int size;
    private volatile boolean sending;

    Backlog(Engine.Limits limits, Outage outage, Executor timer) {
        this.limits = limits;
        this.outage = outage;
        this.timer = timer;
    }

    synchronized void add(Claim claim) {
        remove(claim);
        Item item = new Item(claim, claim.resultBytes());
        byOwner.put(claim.running.owner(), item);
        bytes += item.bytes();
        size++;
        while (size > limits.maxUnconfirmed() || bytes > limits.maxUnconfirmedBytes()) {
            byOwner.values().iterator().next().claim().drop();
            outage.countDropped();
        }
    }

    void remove(Claim claim) {
        if (size > 0) {
            synchronized (this) {
                Item item = byOwner.remove(claim.running.owner());
                if (item != null) {
                    bytes -= item.bytes();
                    size--;
                }
            }
        }
    }

    synchronized @Nullable Claim ownedBy(long owner) {
        Item item = byOwner.get(owner);
        return item == null ? null : item.claim();
    }

    int size() {
        return size;
    }

    /** Sends a batch, and goes on at once while that gets anywhere. Runs on the timer. */
    void resend() {
        if (size == 0 || sending) {
            return;
        }
        sending = true;
        List<CompletableFuture<Boolean>> sent =
                nextBatch().stream().map(Claim::resend).toList();
        CompletableFuture.allOf(sent.toArray(CompletableFuture<?>[]::new)).thenRun(() -> {
            sending = false;
            if (sent.stream().anyMatch(CompletableFuture::join)) {
                timer.execute(this::resend);
            }
        });
    }

    private synchronized List<Claim> nextBatch() {
        if (round.isEmpty()) {
            round.addAll(byOwner.keySet());
        }
        List<Claim> batch = new ArrayList<>();
        long batchBytes = 0;
        // A batch must get through within the store's deadline, also when the results are large.
        while (!round.isEmpty() && batch.size() < BATCH && batchBytes < BATCH * 4096L) {
            Item item = byOwner.get(round.remove());
            if (item != null) {
                batch.add(item.claim());
                batchBytes += item.bytes();
            }
        }
        return batch;
    }
}
