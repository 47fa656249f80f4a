package dev.forge.idempotent.store.redis.lettuce;

import dev.forge.idempotent.store.redis.link.ErrorReply;
import dev.forge.idempotent.store.redis.link.RedisRequest;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Knows which server is the primary for a key. */
interface Topology {

    /** Null while no server has told. */
    @Nullable
    Primary primaryOf(byte[] key);

    Collection<Primary> primaries();

    /** Finds the primaries and connects to them. */
    CompletableFuture<Void> connect();

    /** Looks for a primary that accepts this probe, which the one at hand does not. */
    CompletableFuture<Void> relocate(RedisRequest probe);

    /** The server that this reply sends its command on to, if it is a redirect. */
    default @Nullable Primary follow(ErrorReply reply, Primary from) {
        return null;
    }

    /** Is called with {@code Link.watch}, after the primaries have had their turn. */
    void watch(boolean pollIsDue);
}
