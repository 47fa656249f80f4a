package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.StoredRecord.Result;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The settlements that the store has not accepted. When their results take too much room, the oldest give theirs up and
 * keep their keys. When there are too many, the oldest go, and the outage counts them.
 */
final class Backlog {

    private static final int BATCH = 256;

    /** A result up to this size is kept with its record, since dropping it would free next to nothing. */
    private static final int SMALL_RESULT = 256;

    private final Engine engine;
    private final Map<Long, Claim> byOwner = new LinkedHashMap<>();

    /** The weights of the large results by their owners, the oldest first. */
    private final Map<Long, Integer> weights = new LinkedHashMap<>();

    /** The owners still to try in this round, so that a dead shard's records do not hold up the others. */
    private final Queue<Long> round = new ArrayDeque<>();

    private volatile long bytes;
    private volatile int size;
    private volatile boolean sending;

    Backlog(Engine engine) {
        this.engine = engine;
    }

    /** What a result counts against the limit of bytes. */
    static int weight(Result result) {
        return result.bytes().length > SMALL_RESULT ? result.bytes().length : 0;
    }

    /** A batch must get through within the store's deadline, also when the results are large. */
    static boolean hasRoom(int records, long bytes) {
        return records < BATCH && bytes < BATCH * 4096L;
    }

    synchronized void add(Claim claim) {
        remove(claim);
        byOwner.put(claim.running.owner(), claim);
        size++;
        int weight = claim.weight();
        if (weight > 0) {
            weights.put(claim.running.owner(), weight);
            bytes += weight;
        }
        while (size > engine.limits.maxUnconfirmed()) {
            byOwner.values().iterator().next().drop();
            engine.outage.countDropped();
        }
        while (bytes > engine.limits.maxUnconfirmedBytes()) {
            long oldest = weights.keySet().iterator().next();
            Objects.requireNonNull(byOwner.get(oldest)).giveUpResult();
            unweigh(oldest);
        }
        engine.recent.makeRoom();
    }

    void remove(Claim claim) {
        if (size > 0) {
            synchronized (this) {
                if (byOwner.remove(claim.running.owner()) != null) {
                    unweigh(claim.running.owner());
                    size--;
                }
            }
        }
    }

    private synchronized void unweigh(long owner) {
        bytes -= Objects.requireNonNullElse(weights.remove(owner), 0);
    }

    synchronized @Nullable Claim ownedBy(long owner) {
        return byOwner.get(owner);
    }

    long bytes() {
        return bytes;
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
        engine.sendOn(nextBatch().stream().map(Claim::resend).toList(), () -> sending = false, this::resend);
    }

    private synchronized List<Claim> nextBatch() {
        if (round.isEmpty()) {
            round.addAll(byOwner.keySet());
        }
        List<Claim> batch = new ArrayList<>();
        long batchBytes = 0;
        while (!round.isEmpty() && hasRoom(batch.size(), batchBytes)) {
            Claim claim = byOwner.get(round.remove());
            if (claim != null) {
                batch.add(claim);
                batchBytes += claim.weight();
            }
        }
        return batch;
    }
}
