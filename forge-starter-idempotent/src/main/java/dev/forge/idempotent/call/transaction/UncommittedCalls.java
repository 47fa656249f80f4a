package dev.forge.idempotent.call.transaction;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Stage;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The calls that have succeeded in one reactive transaction, and whose keys still wait for its commit. A repeat in that
 * transaction is answered from here, since the commit cannot come while it waits. A blocking transaction needs no such list,
 * because the engine knows it by its thread.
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
