package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * A key that is only read, because a call's record may be there although the call does not claim it.
 *
 * @param isOfCall whether a record under that key is this call's. Another call can have the same key as its own
 */
public record Lookup(Digest key, Predicate<StoredRecord> isOfCall) {

    /** The call's record under this key. */
    public CompletableFuture<Optional<StoredRecord>> find(Engine engine) {
        return engine.find(key).thenApply(found -> found.filter(isOfCall));
    }
}
