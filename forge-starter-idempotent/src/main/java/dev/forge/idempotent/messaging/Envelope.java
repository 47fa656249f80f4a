package dev.forge.idempotent.messaging;

import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One message of a delivery. */
public final class Envelope {

    static final CompletableFuture<Boolean> DONE = CompletableFuture.completedFuture(true);

    final @Nullable Object id;
    final String group;
    final boolean idIsUnique;
    private final int position;
    private final @Nullable PendingAck pendingAck;
    private @Nullable Object identity;
    private @Nullable CompletableFuture<Boolean> original;

    /**
     * @param position its place in the delivery
     * @param idIsUnique whether the broker assigns the id
     * @param group the consumer group or queue
     * @param pendingAck its acknowledgement, if the listener gives that itself
     */
    public Envelope(
            int position, @Nullable Object id, boolean idIsUnique, String group, @Nullable PendingAck pendingAck) {
        this.position = position;
        this.id = id;
        this.group = group;
        this.idIsUnique = idIsUnique;
        this.pendingAck = pendingAck;
    }

    /** Its id. A message with none gets a random one, and so is never taken for a duplicate. */
    Object identity() {
        if (identity == null) {
            identity = id != null ? id : UUID.randomUUID();
        }
        return identity;
    }

    public int position() {
        return position;
    }

    public @Nullable PendingAck pendingAck() {
        return pendingAck;
    }

    /**
     * Null unless the message was skipped as a duplicate. Then it tells whether the original is done, which is
     * still open if the same consumer has yet to acknowledge the original.
     */
    public @Nullable CompletableFuture<Boolean> original() {
        return original;
    }

    void setOriginal(@Nullable CompletableFuture<Boolean> original) {
        this.original = original;
    }
}
