package dev.forge.idempotent.engine;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The one state machine behind every kind of call.
 *
 * <pre>
 *          claim               complete             expire
 *   free ---------> RUNNING ------------> DONE ---------------> free
 *     ^              |   |     keep
 *     +--------------+   +-------------> UNKNOWN -------------> free
 *   release, or the lease runs out
 * </pre>
 *
 * The store decides between instances. In front of it stands the local table, with one {@link Claim} for each key that
 * this JVM is asking for, is running, or has finished without the store's confirmation. A {@link ClaimAttempt} looks there
 * first, so local duplicates share one command, and are still stopped in an outage. A tick renews the leases in the
 * table and sends the {@link Backlog} again.
 *
 * <p>A finished record that the store has confirmed moves on to the {@link RecentRecords}. These count only when the store
 * does not answer or has lost them, and in the second case the {@link Recovery} writes them back.
 *
 * <p>Nothing here blocks, except {@link #drain}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The ticks end with the timer.
public final class Engine implements AutoCloseable {

    static final Duration TICK = Duration.ofMillis(50);

    /**
     * What this instance holds at most.
     *
     * @param maxExecution how long a key is held for work that has left its thread
     * @param maxUnconfirmedBytes for the results that are too large to count as part of their records
     */
    public record Limits(Duration maxExecution, int maxUnconfirmed, long maxUnconfirmedBytes) {

        /** The heap that an unconfirmed record takes at most, with its claim and a small result. A recent one takes half. */
        private static final int RECORD_BYTES = 1000;

        private static final long DEFAULT_RESULT_BYTES = 32 << 20;

        /**
         * Limits under which records and results together fit into {@code maxBytes}. A quarter at least is left to results.
         *
         * @param maxBytes null for an eighth of the heap at most
         */
        public static Limits of(Duration maxExecution, int maxRecords, @Nullable Long maxBytes, long heap) {
            long wanted = (long) maxRecords * RECORD_BYTES;
            long bytes = maxBytes != null
                    ? maxBytes
                    : Math.min(heap / 8, wanted + Math.max(wanted / 3 + 4, DEFAULT_RESULT_BYTES));
            int records = (int) Math.min(maxRecords, bytes / 4 * 3 / RECORD_BYTES);
            return new Limits(maxExecution, records, bytes - (long) records * RECORD_BYTES);
        }
    }

    final RecordStore store;
    final Observer observer;
    final Limits limits;
    final LongSupplier nanoTime;
    final Map<Digest, Claim> table = new ConcurrentHashMap<>();
    final Outage outage;
    final Backlog backlog;
    final RecentRecords recent;
    final ForgetMarks marks;
    final Recovery recovery;
    final AtomicInteger waiting = new AtomicInteger();
    final ScheduledExecutorService timer;

    private final AtomicLong owners = new AtomicLong(new SecureRandom().nextLong());
    private final Map<Digest, CompletableFuture<Boolean>> polls = new ConcurrentHashMap<>();

    public Engine(RecordStore store, Observer observer, Limits limits, LongSupplier nanoTime) {
        this(store, observer, limits, nanoTime, Futures.timer("engine"));
    }

    Engine(RecordStore store, Observer observer, Limits limits, LongSupplier nanoTime, ScheduledExecutorService timer) {
        this.timer = timer;
        this.store = store;
        this.observer = observer;
        this.limits = limits;
        this.nanoTime = nanoTime;
        this.outage = new Outage(store, observer, nanoTime);
        this.backlog = new Backlog(this);
        this.recent = new RecentRecords(limits, backlog);
        this.marks = new ForgetMarks(store);
        this.recovery = new Recovery(this);
        Futures.repeat(timer, TICK, this::tick);
    }

    /** Asks for a key. The future fails only if the store does with something else than an outage. */
    public CompletableFuture<ClaimResult> claim(ClaimRequest request) {
        return new ClaimAttempt(this, request).start();
    }

    /** A claim for a call without a key. It is never sent to the store, however it is settled. */
    public Claim waive(ClaimRequest request) {
        return new Claim(this, request);
    }

    public CompletableFuture<Optional<StoredRecord>> find(Digest key) {
        Claim local = table.get(key);
        StoredRecord record = local == null ? null : local.record();
        if (record != null) {
            return CompletableFuture.completedFuture(Optional.of(record));
        }
        Recovery.Recall recall = recovery.recall(key);
        return store.read(key)
                .thenCompose(found -> found.isPresent() && !found.get().isRunning()
                        ? CompletableFuture.completedFuture(found)
                        : recovery.missing(recall).thenApply(lost -> lost.or(() -> found)))
                .exceptionallyCompose(failure -> {
                    StoredRecord remembered = Outage.of(failure) == null ? null : recovery.remembered(recall);
                    return remembered == null
                            ? CompletableFuture.failedFuture(failure)
                            : CompletableFuture.completedFuture(Optional.of(remembered));
                });
    }

    /** See {@link RecordStore#timeToLive}. */
    public CompletableFuture<Optional<Duration>> timeToLive(Digest key) {
        return store.timeToLive(key);
    }

    /** Blocks for a reply that is one round trip to the store away. */
    public <T> T await(CompletableFuture<T> reply) {
        store.beforeSleep(reply);
        return Futures.await(reply);
    }

    /** As {@link #find}, where the answer decides whether a call runs. After a loss it waits for the grace period. */
    public CompletableFuture<Optional<StoredRecord>> findForCall(Digest key) {
        return find(key).thenCompose(found -> {
            CompletableFuture<?> grace = recovery.grace();
            return grace.isDone() ? CompletableFuture.completedFuture(found) : grace.thenCompose(ended -> find(key));
        });
    }

    /**
     * Stores a permit for one call, such as an issued token, and tells whether it could. It lives for the policy's {@code expire}.
     * In an outage it is kept here and stored afterwards, unless the policy fails closed.
     */
    public CompletableFuture<Boolean> permit(String operation, Digest key, Policy policy) {
        // The claim's own record is proof enough, and lasts as long, so nothing depends on the completion.
        Duration life = policy.expire().compareTo(policy.lease()) > 0 ? policy.expire() : policy.lease();
        Policy lasting = new Policy(policy.expire(), life, Duration.ZERO, policy.failClosed());
        return claim(new ClaimRequest(
                        operation, key, Fingerprint.NONE, null, Mode.REJECT, lasting, ClaimRequest.Purpose.PERMIT))
                .thenApply(result -> {
                    if (result instanceof Claim claim) {
                        claim.complete(Result.NONE);
                    }
                    return result instanceof Claim;
                });
    }

    /**
     * Looks a {@link #permit} up in the same round trip as the claim that uses it, which has just been sent. If the store
     * may have lost records meanwhile, that claim may have won only because an earlier use is gone, so it looks again.
     */
    public CompletableFuture<Boolean> isPermitted(Digest key, CompletableFuture<?> claimed) {
        long before = store.epoch();
        return findForCall(key)
                .thenCompose(found -> claimed.handle((result, failure) -> found))
                .thenCompose(
                        found -> store.epoch() == before ? CompletableFuture.completedFuture(found) : findForCall(key))
                .thenApply(Optional::isPresent);
    }

    /** Frees the key of a finished call, and tells whether there was one. */
    public CompletableFuture<Boolean> forget(Digest key) {
        Claim local = table.get(key);
        CompletableFuture<Boolean> forgottenHere =
                local == null ? CompletableFuture.completedFuture(false) : local.forget();
        return forgottenHere
                .thenCombine(recovery.forgetHere(key), Boolean::logicalOr)
                .thenCompose(here -> recovery.forgetThere(key).thenApply(there -> here || there));
    }

    /** Forgets what this instance holds, as a restart would. Calls that still run record nothing. For the test kit. */
    public void clear() {
        for (Claim claim : List.copyOf(table.values())) {
            claim.vacate();
            claim.drop();
        }
        recent.clear();
    }

    /** Calls that hold a key now. */
    public long running() {
        return table.values().stream().filter(Claim::isRunning).count();
    }

    /** Duplicates that wait for another call now. */
    public int waiting() {
        return waiting.get();
    }

    /** Completions and releases that the store has yet to accept. */
    public int unconfirmed() {
        return backlog.size();
    }

    /** What is wrong with the store, during an outage. */
    public Optional<String> outage() {
        return outage.reason();
    }

    /** What the store says of its evictions. */
    public RecordStore.Eviction eviction() {
        return store.eviction();
    }

    /**
     * Waits for running calls to end and for the store to have every record, and then lets the recent records go.
     *
     * @param patience how long to wait for the running calls
     * @param storePatience how long to wait after that for the store
     * @return how many calls the store did not get, or may have lost
     */
    public int drain(Duration patience, Duration storePatience) {
        return new HandOver(this).run(patience, storePatience);
    }

    /** Stops the ticks. Waits that have begun still end at their time. */
    @Override
    public void close() {
        timer.shutdown();
        recovery.endGrace(true);
    }

    long nextOwner() {
        return StoredRecord.owner(owners.incrementAndGet());
    }

    /** The next time to ask for a key that runs elsewhere. Its waiters share it, and so share one command. */
    CompletableFuture<Boolean> nextPoll(Digest key, long delayNanos) {
        CompletableFuture<Boolean> mine = new CompletableFuture<>();
        CompletableFuture<Boolean> shared = polls.putIfAbsent(key, mine);
        if (shared != null) {
            return shared;
        }
        timer.schedule(() -> polls.remove(key, mine) && mine.complete(true), delayNanos, TimeUnit.NANOSECONDS);
        return mine;
    }

    /** Once a batch has ended, goes on with the next at once if the store took any of it, and else on a later tick. */
    void sendOn(List<CompletableFuture<Boolean>> batch, Runnable ended, Runnable next) {
        Futures.all(batch.stream()).thenRun(() -> {
            ended.run();
            if (batch.stream().anyMatch(CompletableFuture::join)) {
                timer.execute(next);
            }
        });
    }

    private void tick() {
        // A failed call's release goes first, or the renewal of its retry would take that record for a rival's.
        backlog.resend();
        long now = nanoTime.getAsLong();
        table.values().forEach(claim -> claim.keepAlive(now));
        outage.check();
        recovery.tick();
    }
}
