package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.codec.Digest;
import dev.forge.idempotent.store.Fingerprint;
import dev.forge.idempotent.store.Result;
import dev.forge.idempotent.store.memory.MemoryRecordStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Two instances on one store. All runs on the test's thread, so a future that is not done never will be. */
abstract class TwoEngines {

    static final Duration LEASE = Duration.ofSeconds(15);
    static final Duration EXPIRE = Duration.ofMinutes(10);
    static final Terms TERMS = new Terms(EXPIRE, LEASE, Duration.ofDays(1), false);
    static final Terms FAIL_CLOSED = new Terms(EXPIRE, LEASE, Duration.ofDays(1), true);
    static final Engine.Limits LIMITS = new Engine.Limits(Duration.ofMinutes(5), 300, 1000);
    static final Digest KEY = new Digest(0, 0);
    static final Result RESULT = new Result(Result.Kind.VALUE, new byte[] {42});
    static final Bid REJECT = bid(Mode.REJECT, TERMS);
    static final Bid REPLAY = bid(Mode.REPLAY, TERMS);
    static final Bid EXCLUSIVE = bid(Mode.EXCLUSIVE, TERMS);

    final ManualTimer time = new ManualTimer();
    final MemoryRecordStore shared = new MemoryRecordStore(time.clock(), Long.MAX_VALUE);
    final FaultyStore link = new FaultyStore(shared);

    /** What {@link #one} has told its observer. */
    final List<String> news = new ArrayList<>();

    final Engine one = new Engine(link, new News(), LIMITS, time::nanoTime, time);
    final Engine two = new Engine(shared, new Observer() {}, LIMITS, time::nanoTime, time);

    static Bid bid(Mode mode, Terms terms) {
        return new Bid("pay", KEY, new Fingerprint(null, new Digest(1, 1)), null, mode, terms);
    }

    static Bid onKey(int key) {
        return new Bid("pay", new Digest(0, key), Fingerprint.NONE, null, Mode.REJECT, TERMS);
    }

    static <T> T now(CompletableFuture<T> future) {
        assertThat(future).isDone();
        return future.join();
    }

    static Claim wins(Engine engine, Bid bid) {
        return (Claim) now(engine.claim(bid));
    }

    static CompletableFuture<Verdict> waits(Engine engine) {
        CompletableFuture<Verdict> later = ((Verdict.Waiting) now(engine.claim(REPLAY))).later();
        assertThat(later).isNotDone();
        return later;
    }

    static void succeeds(Claim claim) {
        now(claim.complete(RESULT));
    }

    static void assertRefused(CompletableFuture<Verdict> verdict, ErrorCode error) {
        assertThat(now(verdict)).isEqualTo(new Verdict.Refused(error));
    }

    static void assertReplayed(CompletableFuture<Verdict> verdict) {
        assertThat(((Verdict.Done) now(verdict)).record().result()).isEqualTo(RESULT);
    }

    static void assertFree(Engine engine) {
        assertThat(now(engine.claim(REJECT))).isInstanceOf(Claim.class);
    }

    private final class News implements Observer {

        @Override
        public void leaseLost(String operation, Digest key) {
            news.add("lost " + operation);
        }

        @Override
        public void outageStarted(String reason) {
            news.add("started: " + reason);
        }

        @Override
        public void outageContinues(Duration duration, long affected, long dropped) {
            news.add("continues " + duration.toSeconds() + "s " + affected + "/" + dropped);
        }

        @Override
        public void outageEnded(Duration duration, long affected, long dropped) {
            news.add("ended " + affected + "/" + dropped);
        }
    }
}
