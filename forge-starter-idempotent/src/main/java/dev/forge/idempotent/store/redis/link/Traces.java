package dev.forge.idempotent.store.redis.link;

import dev.forge.idempotent.spi.StoredRecord;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What other software leaves on a server.
 *
 * @param scripts their SHA-1s, as the server's cache has them
 * @param records tests each record of the application, without its result; null to look for the scripts alone
 */
public record Traces(List<String> scripts, @Nullable Predicate<StoredRecord> records) {

    /** A store that can look for them. */
    public interface Finder {

        /** Whether no server has any. The future fails if one cannot be searched whole, and may never end. */
        CompletableFuture<Boolean> isFreeOf(Traces traces);
    }
}
