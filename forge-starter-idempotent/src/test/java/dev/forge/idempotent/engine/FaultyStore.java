package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.spi.StoredRecord;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One instance's way to the shared store, which notes each command and fails it as the test says. */
final class FaultyStore implements RecordStore {

    enum Fault {
        NONE,
        /** Nothing is applied. */
        DOWN,
        /** The command is applied, and its sender hears of an outage. */
        LOSES_REPLIES,
        /** The command is applied, and its reply waits for {@link FaultyStore#reply}. */
        SLOW,
        UNREADABLE,
        THROWS,
        OVERFLOWS
    }

    final List<String> commands = new ArrayList<>();
    Fault fault = Fault.NONE;
    long epoch;
    int heartbeats;

    /** Fails whatever {@link #fault} is. */
    String lostCommand = "";

    String unreadableCommand = "";
    boolean dropsRecords;
    boolean steady = true;

    private final RecordStore store;
    private final Queue<Runnable> replies = new ArrayDeque<>();

    FaultyStore(RecordStore store) {
        this.store = store;
    }

    /** Lets the oldest waiting reply arrive. */
    void reply() {
        replies.remove().run();
    }

    private <T> CompletableFuture<T> send(String name, Supplier<CompletableFuture<T>> command) {
        commands.add(name);
        Fault otherwise = name.equals(unreadableCommand) ? Fault.UNREADABLE : fault;
        return switch (name.equals(lostCommand) ? Fault.DOWN : otherwise) {
            case NONE -> command.get();
            case DOWN -> CompletableFuture.failedFuture(new StoreUnavailableException("down", false));
            case LOSES_REPLIES ->
                command.get().thenApply(lost -> {
                    throw new StoreUnavailableException("no answer", true);
                });
            case SLOW -> {
                T answer = command.get().join();
                CompletableFuture<T> reply = new CompletableFuture<>();
                replies.add(() -> reply.complete(answer));
                yield reply;
            }
            case UNREADABLE -> CompletableFuture.failedFuture(StoredRecord.unreadable());
            case THROWS -> throw new IllegalStateException("misconfigured");
            case OVERFLOWS -> throw new StackOverflowError();
        };
    }

    @Override
    public CompletableFuture<Optional<StoredRecord>> claim(Digest key, StoredRecord running, Duration lease) {
        return send("claim", () -> store.claim(key, running, lease));
    }

    @Override
    public CompletableFuture<Held> renew(Digest key, StoredRecord running, Duration lease) {
        return send("renew", () -> store.renew(key, running, lease));
    }

    @Override
    public CompletableFuture<Held> complete(Digest key, StoredRecord running, StoredRecord finished, Duration expire) {
        return send("complete", () -> store.complete(key, running, finished, expire));
    }

    @Override
    public CompletableFuture<Held> release(Digest key, StoredRecord running) {
        return send("release", () -> store.release(key, running));
    }

    @Override
    public CompletableFuture<Optional<StoredRecord>> read(Digest key) {
        if (key.high() != Recovery.HEARTBEAT_KEYS) {
            return send("read", () -> store.read(key));
        }
        heartbeats++;
        return fault == Fault.DOWN
                ? CompletableFuture.failedFuture(new StoreUnavailableException("down", false))
                : store.read(key);
    }

    @Override
    public long epoch() {
        return epoch;
    }

    @Override
    public CompletableFuture<Optional<Duration>> timeToLive(Digest key) {
        return store.timeToLive(key);
    }

    @Override
    public CompletableFuture<Boolean> forget(Digest key) {
        return send("forget", () -> store.forget(key));
    }

    @Override
    public boolean mayDropRecords() {
        return dropsRecords;
    }

    @Override
    public CompletableFuture<Boolean> isSteady() {
        return CompletableFuture.completedFuture(steady);
    }

    @Override
    public Optional<String> trouble() {
        return fault == Fault.DOWN ? Optional.of("down") : Optional.empty();
    }
}
