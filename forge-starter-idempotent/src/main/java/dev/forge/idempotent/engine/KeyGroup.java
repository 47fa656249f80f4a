package dev.forge.idempotent.engine;

import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys that one call holds. They are settled together, and later forgotten together. {@link GroupAttempt} wins them. */
public final class KeyGroup implements ClaimResult {

    private static final Duration TRY_AGAIN = Duration.ofMillis(200);

    private final List<Claim> keys;
    private final @Nullable Claim lock;

    KeyGroup(List<Claim> keys, @Nullable Claim lock) {
        this.keys = keys;
        this.lock = lock;
    }

    /** For a call that can have no duplicates. The store hears nothing of it. */
    public static KeyGroup waived(Engine engine, ClaimRequest request) {
        return new KeyGroup(List.of(engine.waive(request)), null);
    }

    /** Whether any key was won in an outage, in this instance alone. */
    public boolean isDegraded() {
        return keys.stream().anyMatch(Claim::isDegraded);
    }

    /** See {@link Claim#hold}. */
    public void hold(Result result) {
        keys.forEach(key -> key.hold(result));
        if (lock != null) {
            lock.hold(Result.NONE);
        }
    }

    public void detach() {
        keys.forEach(Claim::detach);
        if (lock != null) {
            lock.detach();
        }
    }

    /** The call succeeded. */
    public CompletableFuture<?> complete(Result result) {
        return settle(key -> key.complete(result));
    }

    /** The call may have had its effect. */
    public CompletableFuture<?> keep() {
        return settle(Claim::keep);
    }

    /** The call failed, or will not run. */
    public CompletableFuture<?> release() {
        return settle(Claim::release);
    }

    private CompletableFuture<?> settle(Function<Claim, CompletableFuture<?>> how) {
        CompletableFuture<?> settled = how.apply(keys.get(0));
        for (int i = 1; i < keys.size(); i++) {
            settled = CompletableFuture.allOf(settled, how.apply(keys.get(i)));
        }
        return lock == null ? settled : CompletableFuture.allOf(settled, lock.release());
    }

    /** Gives back whatever a claim brings, for a call that will not run after all. The future never fails. */
    public static CompletableFuture<Boolean> giveBack(CompletableFuture<ClaimResult> claimed) {
        return claimed.handle((result, failure) -> result).thenCompose(result -> {
            if (result instanceof Waiting waiting) {
                waiting.later().cancel(false);
                return giveBack(waiting.later());
            }
            CompletableFuture<?> released = result instanceof KeyGroup group
                    ? group.release()
                    : result instanceof Claim claim ? claim.release() : Futures.NOW;
            return released.thenApply(done -> true);
        });
    }

    /** Frees every key of a call that has ended, given any one of them, and tells whether there was such a call. */
    public static CompletableFuture<Boolean> forget(Engine engine, Digest key) {
        return engine.find(key)
                .handle((found, unreadable) -> found == null ? Optional.<StoredRecord>empty() : found)
                .thenCompose(found -> each(key, found.orElse(null), engine::forget));
    }

    /**
     * As {@link #forget}, but an outage does not stop it: it goes on in the background for as long as the engine runs. The
     * future ends after the first try, and never fails.
     *
     * @param record the one to remove, even if it is still running because its owner has crashed; null for any finished one
     */
    @SuppressWarnings("FutureReturnValueIgnored") // A later try reports to nobody.
    public static CompletableFuture<Boolean> discard(Engine engine, Digest key, @Nullable StoredRecord record) {
        CompletableFuture<Boolean> tried =
                record == null ? forget(engine, key) : each(key, record, one -> remove(engine, one, record));
        return tried.exceptionally(failure -> {
            if (Outage.of(failure) != null) {
                engine.timer.schedule(() -> discard(engine, key, record), TRY_AGAIN.toNanos(), TimeUnit.NANOSECONDS);
            }
            return false;
        });
    }

    private static CompletableFuture<Boolean> remove(Engine engine, Digest key, StoredRecord record) {
        return engine.find(key).thenCompose(found -> {
            StoredRecord there = found.orElse(null);
            if (there == null || !there.fingerprint().equals(record.fingerprint())) {
                return CompletableFuture.completedFuture(false);
            }
            // Its owner may finish it between the two commands.
            return there.isRunning()
                    ? engine.store.release(key, there).thenCompose(held -> engine.forget(key))
                    : engine.forget(key);
        });
    }

    /** A call with several keys names them all in its fingerprint. */
    private static CompletableFuture<Boolean> each(
            Digest key, @Nullable StoredRecord record, Function<Digest, CompletableFuture<Boolean>> command) {
        Fingerprint named = record == null ? Fingerprint.NONE : record.fingerprint();
        List<Digest> all = Stream.of(named.caller(), named.arguments(), named.verbatim())
                .filter(Objects::nonNull)
                .toList();
        return (all.contains(key) ? all : List.of(key))
                .stream()
                        .map(command)
                        .reduce((one, other) -> one.thenCombine(other, Boolean::logicalOr))
                        .orElseThrow();
    }
}
