package dev.forge.idempotent.engine;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes one call's request for all of its keys to one result, which is a {@link KeyGroup} if it wins.
 *
 * <p>All keys are asked for in one round trip, but they count in their order. A call that has lost a key gives the later
 * ones back, and waits only while it holds the earlier ones. So two calls never wait for each other, and one of two that
 * race always runs. The waiting itself is that of {@link ClaimAttempt}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every path ends in the result.
public final class GroupAttempt {

    /** How long a rival that has lost the first key may take to give a later one back. */
    private static final Duration RIVAL_PATIENCE = Duration.ofSeconds(1);

    private final Engine engine;
    private final List<ClaimRequest> keys;
    private final @Nullable ClaimRequest lock;
    private final List<Claim> held = new ArrayList<>(2);
    private CompletableFuture<ClaimResult> result = new CompletableFuture<>();
    private boolean waiting;
    private volatile Digest foundUnder;
    private volatile List<Digest> taken = List.of();

    /**
     * @param keys in the order in which they count. Calls that share the first have the same {@code verbatim} digest
     * @param lock asked for once the keys are won, since a duplicate that held it for a moment could stop another call
     */
    public GroupAttempt(Engine engine, List<ClaimRequest> keys, @Nullable ClaimRequest lock) {
        this.engine = engine;
        this.keys = keys;
        this.lock = lock;
        this.foundUnder = keys.get(keys.size() - 1).key();
    }

    /** Claims the keys, and reads the others in the same round trip. A record of the call under one of those stops it. */
    public CompletableFuture<ClaimResult> start(List<Lookup> others) {
        CompletableFuture<ClaimResult> first = result;
        if (keys.size() == 1 && others.isEmpty()) {
            follow(engine.claim(keys.get(0)), false);
        } else {
            ask(others);
        }
        return first;
    }

    /** The key whose record stopped the call; otherwise its last. */
    public Digest foundUnder() {
        return foundUnder;
    }

    /** The keys that had records when several were asked for. Any of them would stop the call. */
    public List<Digest> taken() {
        return taken;
    }

    private void ask(List<Lookup> others) {
        int missing = keys.size() - held.size();
        List<CompletableFuture<ClaimResult>> claims = new ArrayList<>(missing);
        List<CompletableFuture<Optional<StoredRecord>>> reads = new ArrayList<>(others.size());
        CompletableFuture<?>[] all = new CompletableFuture<?>[missing + others.size()];
        for (int i = 0; i < missing; i++) {
            claims.add(engine.claim(keys.get(held.size() + i)));
            all[i] = claims.get(i);
        }
        for (int i = 0; i < others.size(); i++) {
            reads.add(read(others.get(i)));
            all[missing + i] = reads.get(i);
        }
        CompletableFuture.allOf(all).whenComplete((answered, failure) -> {
            if (failure != null) {
                giveBack(claims).thenRun(() -> fail(failure));
            } else if (!stopsAtARecord(claims, others, reads)) {
                int won = 0;
                while (won < claims.size() - 1 && claims.get(won).join() instanceof Claim claim) {
                    held.add(claim);
                    won++;
                }
                ClaimResult next = claims.get(won).join();
                giveBack(claims.subList(won + 1, claims.size())).thenRun(() -> take(next, false));
            }
        });
    }

    /** The finished record under the most exact key stops the call, or else any record under the first of the others. */
    private boolean stopsAtARecord(
            List<CompletableFuture<ClaimResult>> claims,
            List<Lookup> others,
            List<CompletableFuture<Optional<StoredRecord>>> reads) {
        List<Digest> withRecords = new ArrayList<>(0);
        ClaimResult.Found stopping = null;
        for (int i = 0; i < claims.size(); i++) {
            if (claims.get(i).join() instanceof ClaimResult.Found found) {
                Digest key = keys.get(held.size() + i).key();
                withRecords.add(key);
                if (!found.record().isRunning()) {
                    stopping = found;
                    foundUnder = key;
                }
            }
        }
        for (int i = 0; i < reads.size(); i++) {
            StoredRecord record = reads.get(i).join().orElse(null);
            if (record != null) {
                withRecords.add(others.get(i).key());
                if (stopping == null) {
                    stopping = new ClaimResult.Found(record, false);
                    foundUnder = others.get(i).key();
                }
            }
        }
        if (!withRecords.isEmpty()) {
            taken = withRecords;
        }
        ClaimResult.Found answer = stopping;
        if (answer != null) {
            giveBack(claims).thenRun(() -> lose(answer));
        }
        return answer != null;
    }

    /** In an outage the call's own keys decide. */
    private CompletableFuture<Optional<StoredRecord>> read(Lookup other) {
        return engine.findForCall(other.key())
                .thenApply(found -> found.filter(other.isOfCall()))
                .exceptionallyCompose(failure -> Outage.of(failure) != null
                        ? CompletableFuture.completedFuture(Optional.empty())
                        : CompletableFuture.failedFuture(failure));
    }

    private void follow(CompletableFuture<ClaimResult> answer, boolean afterRival) {
        answer.whenComplete((given, failure) -> {
            if (failure == null) {
                take(given, afterRival);
            } else {
                fail(failure);
            }
        });
    }

    /** Takes the answer for the first key that is not held. */
    private void take(ClaimResult answer, boolean afterRival) {
        ClaimRequest asked = keys.get(held.size());
        if (answer instanceof Claim claim) {
            held.add(claim);
            if (held.size() < keys.size()) {
                ask(List.of());
            } else {
                takeLock();
            }
        } else if (answer instanceof ClaimResult.Waiting wait) {
            if (!afterRival) {
                startWaiting();
            }
            result.whenComplete((ended, failure) -> wait.later().cancel(false));
            follow(wait.later(), afterRival);
        } else if (!afterRival && isOfRival(answer, asked)) {
            Policy patient = asked.policy().withWaitFor(RIVAL_PATIENCE);
            follow(
                    engine.claim(new ClaimRequest(
                            asked.operation(),
                            asked.key(),
                            asked.fingerprint(),
                            asked.parent(),
                            Mode.REPLAY,
                            patient,
                            asked.purpose())),
                    true);
        } else {
            foundUnder = asked.key();
            lose(answer);
        }
    }

    /** A call with our first key cannot be running while we hold that, so it has lost it and is giving this one back. */
    private boolean isOfRival(ClaimResult answer, ClaimRequest asked) {
        return !held.isEmpty()
                && answer instanceof ClaimResult.Found found
                && found.record().isRunning()
                && Objects.equals(
                        asked.fingerprint().verbatim(),
                        found.record().fingerprint().verbatim());
    }

    private void startWaiting() {
        if (!waiting) {
            waiting = true;
            CompletableFuture<ClaimResult> first = result;
            result = new CompletableFuture<>();
            first.complete(new ClaimResult.Waiting(result));
        }
    }

    private void takeLock() {
        if (lock == null) {
            win(null);
            return;
        }
        engine.claim(lock).whenComplete((answer, failure) -> {
            if (answer instanceof Claim claim) {
                win(claim);
            } else if (failure != null) {
                fail(failure);
            } else {
                lose(answer instanceof ClaimResult.Refused ? answer : new ClaimResult.Refused(ErrorCode.IN_PROGRESS));
            }
        });
    }

    private void win(@Nullable Claim ofLock) {
        KeyGroup group = new KeyGroup(held, ofLock);
        if (!result.complete(group)) {
            group.release();
        }
    }

    private void lose(ClaimResult answer) {
        releaseHeld().thenRun(() -> result.complete(answer));
    }

    private void fail(Throwable failure) {
        releaseHeld().thenRun(() -> result.completeExceptionally(Futures.cause(failure)));
    }

    private CompletableFuture<?> releaseHeld() {
        return held.isEmpty() ? Futures.NOW : new KeyGroup(held, null).release();
    }

    private static CompletableFuture<?> giveBack(List<CompletableFuture<ClaimResult>> claims) {
        return claims.isEmpty() ? Futures.NOW : Futures.all(claims.stream().map(KeyGroup::giveBack));
    }
}
