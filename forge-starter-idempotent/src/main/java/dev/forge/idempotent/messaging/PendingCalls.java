package dev.forge.idempotent.messaging;

import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one consumer that have returned, and wait for their acknowledgement or commit. A duplicate must not
 * block the consumer, since that acknowledgement may need it to go on. So the duplicate is put aside, and is
 * acknowledged or given back with its original.
 */
@SuppressWarnings("FutureReturnValueIgnored") // An acknowledgement's outcome never fails.
public final class PendingCalls {

    record Original(StoredRecord record, CompletableFuture<Boolean> done) {}

    private final Map<Digest, Original> calls = new ConcurrentHashMap<>();

    void add(Call call, Result result, PendingAck pendingAck) {
        Original original = new Original(call.recordOf(result), pendingAck.outcome());
        calls.put(call.digest(), original);
        pendingAck.outcome().thenRun(() -> calls.remove(call.digest(), original));
    }

    @Nullable
    Original find(Digest key) {
        return calls.get(key);
    }

    /** The consumer has lost messages, and may be given the very same ones again. */
    public void clear() {
        calls.clear();
    }
}
