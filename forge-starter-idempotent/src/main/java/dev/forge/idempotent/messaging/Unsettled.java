package dev.forge.idempotent.messaging;

import dev.forge.idempotent.codec.Digest;
import dev.forge.idempotent.key.CallKey;
import dev.forge.idempotent.store.Fingerprint;
import dev.forge.idempotent.store.Result;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one consumer that have returned, and wait for their acknowledgement or commit. That may need the consumer
 * to go on, so a duplicate cannot wait for them. It shares their fate instead.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A receipt never fails.
public final class Unsettled {

    record Original(Fingerprint fingerprint, Result result, CompletableFuture<Boolean> done) {}

    private final Map<Digest, Original> calls = new ConcurrentHashMap<>();

    void add(CallKey key, Result result, Receipt receipt) {
        Original original = new Original(key.fingerprint(), result, receipt.outcome());
        calls.put(key.digest(), original);
        receipt.outcome().thenRun(() -> calls.remove(key.digest(), original));
    }

    @Nullable
    Original find(CallKey key) {
        return calls.get(key.digest());
    }

    /** The consumer has lost messages, and may be given the very same ones again. */
    public void clear() {
        calls.clear();
    }
}
