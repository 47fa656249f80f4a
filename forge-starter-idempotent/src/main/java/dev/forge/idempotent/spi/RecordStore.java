package dev.forge.idempotent.spi;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Where records live. Each command is atomic, safe to repeat, and never blocks. Its future ends within the store's own
 * deadline, with {@link StoreUnavailableException} in an outage. It may end on an I/O thread.
 */
public interface RecordStore extends AutoCloseable {

    /** Writes the running record if the key is free, and otherwise returns the record that is there. */
    CompletableFuture<Optional<StoredRecord>> claim(Digest key, StoredRecord running, Duration lease);

    /** Extends the owner's running record, or puts it back if the key is free. */
    CompletableFuture<Held> renew(Digest key, StoredRecord running, Duration lease);

    /** Writes the finished record over anything but a finished one. Under pressure, it may leave a large result out. */
    CompletableFuture<Held> complete(Digest key, StoredRecord running, StoredRecord finished, Duration expire);

    /**
     * As {@link #complete}, for the first attempt of an owner whose lease has most of its time left. Another call can then
     * have finished only if the store has lost the key. Both calls have run then, so a store may write without
     * looking, and let this record stand.
     */
    default CompletableFuture<Held> completeHeld(
            Digest key, StoredRecord running, StoredRecord finished, Duration expire) {
        return complete(key, running, finished, expire);
    }

    /** Deletes the owner's running record. */
    CompletableFuture<Held> release(Digest key, StoredRecord running);

    CompletableFuture<Optional<StoredRecord>> read(Digest key);

    /** How much longer the key's finished record lives. It is empty if there is none, or if the store cannot tell. */
    default CompletableFuture<Optional<Duration>> timeToLive(Digest key) {
        return CompletableFuture.completedFuture(Optional.empty());
    }

    /** Deletes anything but a running record, and tells whether it did. */
    CompletableFuture<Boolean> forget(Digest key);

    /**
     * Deletes the key's record if it is finished and of this owner, and tells whether it did. Override it with one atomic
     * command if you can: between these two, a later call's record can take the place of the one that is meant.
     */
    default CompletableFuture<Boolean> forget(Digest key, long owner) {
        return read(key)
                .thenCompose(found -> found.isPresent() && found.get().owner() == owner
                        ? forget(key)
                        : CompletableFuture.completedFuture(false));
    }

    /** A caller is about to sleep until this reply. A store whose replies come sooner than a wake may hold it here briefly. */
    default void beforeSleep(Future<?> reply) {}

    /** Gets ready for commands, so that the first call does not pay for it. It may block, and never fails. */
    default void open() {}

    /** Lets go of connections and threads while the application is stopped. {@link #open} or a command ends that. */
    default void pause() {}

    /**
     * A number that grows whenever the store may have lost records, as when it has reached another server or a
     * restarted one. It grows before any reply from that server is handed on, and is cheap enough to read on each call.
     */
    default long epoch() {
        return 0;
    }

    /**
     * Whether a record can vanish with no new {@link #epoch}, as by an eviction. If so, the engine puts back a recent record
     * that it finds missing, unless it has been forgotten through the engine. If not, it takes the record as deleted on purpose.
     */
    default boolean mayDropRecords() {
        return false;
    }

    /** What was last heard of evictions, for metrics and health. It sends no command. */
    default Eviction eviction() {
        return Eviction.NONE;
    }

    /**
     * Asks whether every server answers and none seems to be in a failover. Until it is so, an application that is stopping
     * waits, since it may have to write its records back.
     */
    default CompletableFuture<Boolean> isSteady() {
        return CompletableFuture.completedFuture(true);
    }

    /** What is wrong, while any part of the store is known to be down. */
    default Optional<String> trouble() {
        return Optional.empty();
    }

    @Override
    default void close() {}

    /**
     * How the store makes room when it is full.
     *
     * @param policy the setting by which it drops records; null if it drops none
     * @param keys how many keys it has dropped since this application started, other applications' too
     */
    record Eviction(@Nullable String policy, long keys) {

        public static final Eviction NONE = new Eviction(null, 0);
    }

    /** Who held the key when an owner's command arrived. */
    enum Held {
        BY_OWNER,
        BY_NOBODY,
        BY_ANOTHER
    }
}
