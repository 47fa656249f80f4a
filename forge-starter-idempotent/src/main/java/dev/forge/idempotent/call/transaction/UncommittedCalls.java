package dev.forge.idempotent.call.transaction;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Stage;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The calls that have succeeded in one transaction, and whose keys still wait for its commit. A repeat in that transaction
 * is answered from here, since the commit cannot come while it waits. The engine does the same by the asking thread, but a
 * reactive transaction has none, and a step that must first learn its run's id asks from another.
 */
public final class UncommittedCalls {

    private final Map<Digest, StoredRecord> records = new ConcurrentHashMap<>();

    @SuppressWarnings("FutureReturnValueIgnored") // The removal leaves nothing to wait for.
    public void add(Digest key, StoredRecord record, Stage transaction) {
        records.put(key, record);
        transaction.then(outcome -> {
            records.remove(key);
            return Futures.NOW;
        });
    }

    public @Nullable StoredRecord find(Digest key) {
        return records.get(key);
    }
}
