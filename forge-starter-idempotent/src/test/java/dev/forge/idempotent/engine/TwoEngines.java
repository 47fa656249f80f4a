package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.store.memory.MemoryRecordStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Two instances on one store. All runs on the test's thread, so a future that is not done never will be. */
abstract class TwoEngines {

    static final Duration LEASE = Duration.ofSeconds(15);
    static final Duration EXPIRE = Duration.ofMinutes(10);
    static final Policy POLICY = new Policy(EXPIRE, LEASE, Duration.ofDays(1), false);
    static final Policy FAIL_CLOSED = new Policy(EXPIRE, LEASE, Duration.ofDays(1), true);
    static final Engine.Limits LIMITS = new Engine.Limits(Duration.ofMinutes(5), 300, 1000);
    static final Digest KEY = new Digest(0, 0);
    static final Result RESULT = new Result(Result.Kind.VALUE, new byte[] {42});
    static final ClaimRequest REJECT = request(Mode.REJECT, POLICY);
    static final ClaimRequest REPLAY = request(Mode.REPLAY, POLICY);
    static final ClaimRequest EXCLUSIVE = request(Mode.EXCLUSIVE, POLICY);

    final ManualTimer time = new ManualTimer();
    final MemoryRecordStore shared = new MemoryRecordStore(time.clock(), Long.MAX_VALUE);
    final FaultyStore link = new FaultyStore(shared);

    /** What {@link #one} has told its observer. */
    final List<String> news = new ArrayList<>();

    final Engine one = new Engine(link, new News(), LIMITS, time::nanoTime, time);
    final Engine two = new Engine(shared, new Observer() {}, LIMITS, time::nanoTime, time);

    static ClaimRequest request(Mode mode, Policy policy) {
        return new ClaimRequest("pay", KEY, new Fingerprint(null, new Digest(1, 1)), null, mode, policy);
    }

    static ClaimRequest onKey(int key) {
        return new ClaimRequest("pay", new Digest(0, key), Fingerprint.NONE, null, Mode.REJECT, POLICY);
    }

    static <T> T now(CompletableFuture<T> future) {
        assertThat(future).isDone();
        return future.join();
    }

    static Claim wins(Engine engine, ClaimRequest request) {
        return (Claim) now(engine.claim(request));
    }

    static CompletableFuture<ClaimResult> waits(Engine engine) {
        CompletableFuture<ClaimResult> later = ((ClaimResult.Waiting) now(engine.claim(REPLAY))).later();
        assertThat(later).isNotDone();
        return later;
    }

    static void succeeds(Claim claim) {
        now(claim.complete(RESULT));
    }

    static void assertRefused(CompletableFuture<ClaimResult> result, ErrorCode error) {
        assertThat(now(result)).isEqualTo(new ClaimResult.Refused(error));
    }

    static void assertFound(CompletableFuture<ClaimResult> result, KeyState state) {
        assertThat(((ClaimResult.Found) now(result)).record().state()).isEqualTo(state);
    }

    static void assertReplayed(CompletableFuture<ClaimResult> result) {
        assertThat(((ClaimResult.Found) now(result)).record().result()).isEqualTo(RESULT);
    }

    static Result resultOf(Engine engine, int key) {
        return now(engine.find(onKey(key).key())).orElseThrow().result();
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
        public void recordLost(Digest key) {
            news.add("lost record " + key.low());
        }

        @Override
        public void handOverDelayed(int records, Duration patience) {
            news.add("handing over " + records);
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

    void restartEmpty() {
        shared.clear();
        link.epoch++;
    }
}
