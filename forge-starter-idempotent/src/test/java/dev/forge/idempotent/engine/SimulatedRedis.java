package dev.forge.idempotent.engine;

import dev.forge.idempotent.engine.Simulation.Bug;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.RecordStore.Held;
import dev.forge.idempotent.spi.StoreUnavailableException;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.store.memory.MemoryRecordStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/** One server, and links to it on which commands and replies overtake each other, get lost, or arrive too late. */
final class SimulatedRedis {

    static final int TIMEOUT = 150;

    enum Weather {
        FINE,
        REFUSES,
        LOSES,
        /** Also applies commands whose senders have long given up. */
        DELAYS
    }

    private record Applied(long time, Runnable command) {}

    final MemoryRecordStore records;

    private final Schedule schedule;
    private final Bug bug;
    private final LongConsumer forgotten;
    private final List<Applied> log = new ArrayList<>();
    private long generation;

    /** {@code forgotten} is given the owner of each record that a mark is sent for. */
    SimulatedRedis(Schedule schedule, Bug bug, LongConsumer forgotten) {
        this.schedule = schedule;
        this.bug = bug;
        this.forgotten = forgotten;
        this.records = new MemoryRecordStore(schedule.time.clock(), Long.MAX_VALUE);
    }

    /** Becomes the server that it was this long ago, as in a failover to a replica that was behind. */
    void goBack(long millis) {
        generation++;
        log.removeIf(applied -> applied.time() > schedule.now() - millis);
        records.clear();
        for (Applied applied : log) {
            schedule.setClock(applied.time());
            applied.command().run();
        }
        schedule.setClock(schedule.now());
    }

    /** Drops a finished record, of which no link hears. */
    void evict(Digest key) {
        log.add(new Applied(schedule.now(), () -> records.forget(key).join()));
        records.forget(key).join();
    }

    final class Link implements RecordStore {

        Weather weather = Weather.FINE;

        private final Schedule.Jvm jvm;
        private final Set<Long> marked = new HashSet<>();
        private long epoch;
        private long reconnections;

        Link(Schedule.Jvm jvm) {
            this.jvm = jvm;
        }

        boolean hasMarked(long owner) {
            return marked.contains(owner);
        }

        /** Gets a new connection to the same server, and cannot tell that it is. */
        void reconnect() {
            reconnections++;
        }

        private <T> CompletableFuture<T> send(Supplier<CompletableFuture<T>> command) {
            if (weather == Weather.REFUSES) {
                return CompletableFuture.failedFuture(new StoreUnavailableException("refused", false));
            }
            CompletableFuture<T> reply = new CompletableFuture<>();
            if (weather == Weather.FINE || schedule.oneIn(3)) {
                schedule.after(latency(), () -> answer(reply, apply(command)));
                return reply;
            }
            if (schedule.oneIn(2)) {
                schedule.after(
                        weather == Weather.DELAYS ? schedule.random.nextInt(1000) : latency(), () -> apply(command));
            }
            jvm.later(TIMEOUT, () -> reply.completeExceptionally(new StoreUnavailableException("no answer", true)));
            return reply;
        }

        private <T> T apply(Supplier<CompletableFuture<T>> command) {
            log.add(new Applied(schedule.now(), () -> command.get().join()));
            return command.get().join();
        }

        private <T> void answer(CompletableFuture<T> reply, T answer) {
            long from = generation;
            jvm.later(latency(), () -> {
                if (bug == Bug.EPOCH_GROWS_AFTER_THE_REPLY) {
                    reply.complete(answer);
                }
                epoch = Math.max(epoch, from);
                reply.complete(answer);
            });
        }

        private int latency() {
            return schedule.random.nextInt(schedule.oneIn(4) ? 40 : 4);
        }

        @Override
        public CompletableFuture<Optional<StoredRecord>> claim(Digest key, StoredRecord running, Duration lease) {
            return send(() -> records.claim(key, running, lease));
        }

        @Override
        public CompletableFuture<Held> renew(Digest key, StoredRecord running, Duration lease) {
            CompletableFuture<Held> reply = send(() -> records.renew(key, running, lease));
            return bug == Bug.RELEASE_DOES_NOT_WAIT_FOR_A_RENEWAL && !reply.isDone()
                    ? CompletableFuture.completedFuture(Held.BY_OWNER)
                    : reply;
        }

        @Override
        public CompletableFuture<Held> complete(
                Digest key, StoredRecord running, StoredRecord finished, Duration expire) {
            if (finished.parent() != null && key.equals(ForgetMarks.keyOfMark(finished.parent(), finished.owner()))) {
                forgotten.accept(finished.owner());
                marked.add(finished.owner());
                if (bug == Bug.FORGET_LEAVES_NO_MARK) {
                    return CompletableFuture.completedFuture(Held.BY_NOBODY);
                }
            }
            return send(() -> records.complete(key, running, finished, expire));
        }

        /** As Redis before 8.4, where one command replaces whatever is there, and a second serves a free key. */
        @Override
        public CompletableFuture<Held> completeHeld(
                Digest key, StoredRecord running, StoredRecord finished, Duration expire) {
            return send(() -> {
                        Optional<StoredRecord> found = records.read(key).join();
                        if (found.isPresent()) {
                            records.forget(key).join();
                            records.complete(key, running, finished, expire).join();
                        }
                        return CompletableFuture.completedFuture(found);
                    })
                    .thenCompose(found -> found.isEmpty()
                            ? complete(key, running, finished, expire)
                            : CompletableFuture.completedFuture(
                                    found.get().owner() == running.owner() ? Held.BY_OWNER : Held.BY_ANOTHER));
        }

        @Override
        public CompletableFuture<Held> release(Digest key, StoredRecord running) {
            return send(() -> records.release(
                    key,
                    bug == Bug.RELEASE_HAS_NO_OWNER_CHECK
                            ? records.read(key)
                                    .join()
                                    .filter(StoredRecord::isRunning)
                                    .orElse(running)
                            : running));
        }

        @Override
        public CompletableFuture<Optional<StoredRecord>> read(Digest key) {
            return send(() -> records.read(key));
        }

        @Override
        public CompletableFuture<Boolean> forget(Digest key) {
            return send(() -> records.forget(key));
        }

        @Override
        public CompletableFuture<Boolean> forget(Digest key, long owner) {
            return send(() -> records.forget(key, owner));
        }

        @Override
        public boolean mayDropRecords() {
            return bug != Bug.MISSING_RECORD_COUNTS_AS_FORGOTTEN;
        }

        @Override
        public long epoch() {
            return epoch + reconnections;
        }

        @Override
        public Optional<String> trouble() {
            return weather == Weather.REFUSES ? Optional.of("refused") : Optional.empty();
        }
    }
}
