package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.FaultyStore.Fault;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecoveryTest extends TwoEngines {

    private static final Result LARGE = new Result(Result.Kind.VALUE, new byte[400]);

    @Test
    void lostRecordsAreWrittenBackWithTheTimeThatTheyHadLeft() {
        succeeds(wins(one, REJECT));
        IntStream.range(1, LIMITS.maxUnconfirmed()).forEach(key -> succeeds(wins(one, onKey(key))));
        time.pass(Recovery.WINDOW);
        restartEmpty();
        time.tick();

        IntStream.range(0, LIMITS.maxUnconfirmed()).forEach(key -> assertReplayed(two.claim(onKey(key))));
        assertThat(one.recovery.isWritingBack()).isFalse();
        assertThat(news).hasSize(LIMITS.maxUnconfirmed()).allMatch(line -> line.startsWith("lost record"));
        time.skip(EXPIRE.minus(Recovery.WINDOW));
        assertFree(two);
    }

    @Test
    void duplicateThatComesBeforeTheWriteBackDoesNotRun() {
        succeeds(wins(one, REJECT));
        succeeds(wins(one, onKey(1)));
        restartEmpty();

        assertReplayed(one.claim(REPLAY));
        assertReplayed(two.claim(REPLAY));
        assertThat(resultOf(one, 1)).isEqualTo(RESULT);
    }

    @Test
    void writeBackThatOvertakesTheAnswerToAClaimDoesNotLetItRun() {
        succeeds(wins(one, REJECT));
        restartEmpty();
        link.fault = Fault.SLOW;
        CompletableFuture<ClaimResult> duplicate = one.claim(REPLAY);
        link.fault = Fault.NONE;
        time.pass(Recovery.GRACE.multipliedBy(2));
        link.reply();

        assertReplayed(duplicate);
    }

    @Test
    void outageIsAnsweredFromMemoryAndDoesNotAgeIt() {
        succeeds(wins(one, REJECT));
        link.fault = Fault.DOWN;
        time.pass(Recovery.WINDOW.multipliedBy(3));
        assertReplayed(one.claim(request(Mode.REPLAY, FAIL_CLOSED)));
        assertThat(resultOf(one, 0)).isEqualTo(RESULT);
        assertThat(one.find(onKey(1).key())).isCompletedExceptionally();

        restartEmpty();
        time.tick();
        link.fault = Fault.NONE;
        time.tick();
        assertReplayed(two.claim(REPLAY));
    }

    @Test
    void olderRecordIsLetGoAndThenTheHeartbeatStops() {
        succeeds(wins(one, REJECT));
        time.pass(Recovery.WINDOW.plusSeconds(10));
        assertThat(link.heartbeats).isEqualTo(Recovery.WINDOW.toSeconds() + 1);

        restartEmpty();
        time.tick();
        assertFree(two);
    }

    @Test
    void runningCallIsPutBackAtOnce() {
        wins(one, REJECT);
        restartEmpty();
        time.tick();

        assertFound(two.claim(REJECT), KeyState.RUNNING);
    }

    @Test
    void firstCallAfterALossWaitsForTheOtherInstances() {
        Claim elsewhere = wins(two, REPLAY);
        restartEmpty();
        CompletableFuture<ClaimResult> duplicate = one.claim(REPLAY);
        CompletableFuture<ClaimResult> fresh = one.claim(onKey(1));
        time.tick();
        assertThat(fresh).isNotDone();
        assertThat(now(two.find(onKey(1).key()))).isEmpty();

        succeeds(elsewhere);
        time.pass(Recovery.GRACE);
        assertReplayed(duplicate);
        assertThat(now(fresh)).isInstanceOf(Claim.class);
        wins(one, onKey(2));
    }

    @Test
    void callerThatBlocksGetsTheReply() {
        assertThat(one.await(one.claim(REJECT))).isInstanceOf(Claim.class);
    }

    @Test
    void drainedEngineLeavesTheStoreInPeace() {
        succeeds(wins(one, REJECT));
        one.drain(Duration.ZERO, Duration.ZERO);
        link.heartbeats = 0;

        time.pass(LEASE);

        assertThat(link.heartbeats).isZero();
    }

    @Test
    void closingEndsTheWait() {
        restartEmpty();
        CompletableFuture<ClaimResult> fresh = one.claim(REJECT);
        one.close();

        assertThat(now(fresh)).isInstanceOf(Claim.class);
    }

    @Test
    void shutdownCountsTheRecentRecordsUnlessTheStoreIsKnownToHaveThem() {
        succeeds(wins(one, REJECT));
        link.fault = Fault.DOWN;
        assertThat(one.drain(Duration.ZERO, Duration.ofMillis(1001))).isOne();
        assertThat(news).containsExactly("handing over 1");

        link.fault = Fault.NONE;
        succeeds(wins(one, onKey(1)));
        link.steady = false;
        assertThat(one.drain(Duration.ZERO, Duration.ZERO)).isOne();

        link.steady = true;
        succeeds(wins(one, onKey(2)));
        assertThat(one.drain(Duration.ZERO, Duration.ZERO)).isZero();

        succeeds(wins(one, onKey(3)));
        restartEmpty();
        assertThat(one.drain(Duration.ZERO, Duration.ZERO)).isOne();
    }

    @Test
    void shutdownWithNothingRememberedAsksNothing() {
        link.fault = Fault.DOWN;

        assertThat(one.drain(Duration.ZERO, Duration.ofDays(1))).isZero();
    }

    @Test
    void permitIsNeitherWrittenBackNorSentAgain() {
        now(one.permit("token", KEY, POLICY));
        link.lostCommand = "complete";
        now(one.permit("token", onKey(1).key(), POLICY));
        link.lostCommand = "";
        time.pass(LEASE.multipliedBy(2));
        assertThat(now(two.isPermitted(onKey(1).key(), Futures.NOW))).isTrue();

        restartEmpty();
        time.pass(LEASE);

        assertThat(now(one.isPermitted(KEY, Futures.NOW))).isFalse();
        assertThat(now(one.isPermitted(onKey(1).key(), Futures.NOW))).isFalse();
    }

    @Test
    void permitIsLookedUpAgainIfItsClaimMayHaveReachedAnotherServer() {
        now(two.permit("token", KEY, POLICY));
        CompletableFuture<Boolean> claimed = new CompletableFuture<>();
        CompletableFuture<Boolean> permitted = one.isPermitted(KEY, claimed);

        restartEmpty();
        claimed.complete(true);
        time.pass(Recovery.GRACE);

        assertThat(now(permitted)).isFalse();
    }

    @Test
    void memoryGivesUpLargeResultsFirstAndGivesWayToTheBacklog() {
        succeeds(wins(one, REJECT));
        IntStream.rangeClosed(1, 3).forEach(key -> now(wins(one, onKey(key)).complete(LARGE)));
        link.fault = Fault.DOWN;
        assertThat(IntStream.rangeClosed(0, 3).mapToObj(key -> resultOf(one, key)))
                .containsExactly(RESULT, Result.NONE, LARGE, LARGE);

        IntStream.rangeClosed(4, 5).forEach(key -> now(wins(one, onKey(key)).complete(LARGE)));
        assertThat(IntStream.rangeClosed(3, 5).mapToObj(key -> resultOf(one, key)))
                .containsExactly(Result.NONE, LARGE, LARGE);

        IntStream.rangeClosed(6, LIMITS.maxUnconfirmed()).forEach(key -> succeeds(wins(one, onKey(key))));
        assertThat(one.recent.size() + one.unconfirmed()).isEqualTo(LIMITS.maxUnconfirmed());
        assertThat(resultOf(one, 1)).isEqualTo(Result.NONE);
        assertFree(one);
    }

    @Test
    void clearedEngineRemembersNothing() {
        succeeds(wins(one, REJECT));
        one.clear();
        link.fault = Fault.DOWN;

        assertFree(one);
    }

    @Test
    void recordsAddedByManyThreadsAreFoundUntilNewerOnesTakeTheirPlace() {
        int capacity = 20_000;
        RecentRecords recent = new RecentRecords(new Engine.Limits(LEASE, capacity, 0), one.backlog);
        StoredRecord record = new StoredRecord(KeyState.DONE, 1, Fingerprint.NONE, null, RESULT);
        for (int round = 0; round < 2; round++) {
            long high = round;
            IntStream.range(0, capacity).parallel().forEach(key -> {
                recent.add(new Digest(high, key), record, 0, 1, 0, false);
                assertThat(recent.find(new Digest(high, key)).record(0)).isEqualTo(record);
            });
        }

        assertThat(IntStream.range(0, capacity))
                .allMatch(key -> recent.find(new Digest(0, key)) == null && recent.find(new Digest(1, key)) != null);
    }
}
