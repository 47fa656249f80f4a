package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.FaultyStore.Fault;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OutageTest extends TwoEngines {

    @Test
    void instanceStopsItsOwnDuplicatesAndTellsTheOthersAfterwards() {
        link.fault = Fault.DOWN;
        Claim claim = wins(one, REJECT);
        assertThat(claim.isDegraded()).isTrue();
        assertFound(one.claim(REJECT), KeyState.RUNNING);
        succeeds(claim);
        time.tick();
        assertReplayed(one.claim(REPLAY));
        assertThat(one.unconfirmed()).isOne();

        recover();
        assertReplayed(two.claim(REPLAY));
        assertThat(one.unconfirmed()).isZero();
        assertThat(one.table).isEmpty();
    }

    @Test
    void callThatBeganInAnOutageIsProtectedAsSoonAsItEnds() {
        link.fault = Fault.DOWN;
        wins(one, REJECT);
        time.tick();
        recover();

        assertFound(two.claim(REJECT), KeyState.RUNNING);
        assertThat(news).noneMatch(line -> line.startsWith("lost"));
    }

    @Test
    void failClosedCallIsRefusedAndItsAppliedClaimTakenBack() {
        link.fault = Fault.LOSES_REPLIES;
        assertRefused(one.claim(request(Mode.REJECT, FAIL_CLOSED)), ErrorCode.STORE_UNAVAILABLE);
        assertFound(two.claim(REJECT), KeyState.RUNNING);

        recover();
        assertFree(two);
    }

    @Test
    void failedCallThatNeverReachedTheStoreLeavesNothingToSend() {
        link.fault = Fault.DOWN;
        now(wins(one, REJECT).release());

        assertThat(link.commands).containsExactly("claim");
        assertThat(one.unconfirmed()).isZero();
    }

    @Test
    void lostReleaseDoesNotBlockTheRetry() {
        link.lostCommand = "release";
        now(wins(one, REJECT).release());
        assertFound(one.claim(REJECT), KeyState.RUNNING);

        link.lostCommand = "";
        assertFree(one);
    }

    @Test
    void retryInAnOutageDoesNotTakeItsFirstAttemptForARival() {
        Claim first = wins(one, REJECT);
        link.fault = Fault.DOWN;
        now(first.release());
        wins(one, REJECT);
        recover();

        assertFound(two.claim(REJECT), KeyState.RUNNING);
        assertThat(news).containsExactly("started: down", "ended 1/0");
    }

    @Test
    void waiterThatSawTheCallRunElsewhereNeverProceeds() {
        Claim claim = wins(two, REPLAY);
        CompletableFuture<ClaimResult> waiter = waits(one);
        link.fault = Fault.DOWN;
        time.pass(LEASE.multipliedBy(2));
        assertThat(waiter).isNotDone();

        succeeds(claim);
        recover();
        assertReplayed(waiter);
    }

    @Test
    void unconfirmedRecordExpiresOnTime() {
        link.fault = Fault.DOWN;
        succeeds(wins(one, REJECT));
        succeeds(wins(one, onKey(1)));
        time.skip(EXPIRE);

        assertFree(one);
        time.tick();
        assertThat(one.unconfirmed()).isZero();
    }

    @Test
    void forgottenRecordIsNotSentLater() {
        link.lostCommand = "complete";
        succeeds(wins(one, REJECT));
        assertThat(now(one.forget(KEY))).isTrue();

        link.lostCommand = "";
        time.tick();
        assertFree(two);
    }

    @Test
    void fullBacklogDropsTheOldestAndNoRunningCall() {
        link.fault = Fault.DOWN;
        wins(one, REJECT);
        for (int key = 1; key <= LIMITS.maxUnconfirmed() + 2; key++) {
            succeeds(wins(one, onKey(key)));
        }
        assertThat(one.table).hasSize(LIMITS.maxUnconfirmed() + 1).containsKey(KEY);

        recover();
        assertThat(now(two.find(onKey(2).key()))).isEmpty();
        assertReplayed(two.claim(onKey(3)));
        assertReplayed(two.claim(onKey(LIMITS.maxUnconfirmed() + 2)));
        assertThat(news).endsWith("ended 303/2");
    }

    @Test
    void fullBacklogGivesUpLargeResultsAndKeepsTheirKeys() {
        Result large = new Result(Result.Kind.VALUE, new byte[400]);
        link.fault = Fault.DOWN;
        succeeds(wins(one, REJECT));
        for (int key = 1; key <= 4; key++) {
            now(wins(one, onKey(key)).complete(large));
        }
        assertThat(one.backlog.bytes()).isEqualTo(800);

        recover();
        assertThat(IntStream.rangeClosed(0, 4).mapToObj(key -> resultOf(two, key)))
                .containsExactly(RESULT, Result.NONE, Result.NONE, large, large);
        assertThat(one.backlog.bytes()).isZero();
        assertThat(news).endsWith("ended 5/0");
    }

    @Test
    void defaultLimitsFollowTheHeapAndASizeCoversRecordsAndResults() {
        long megabyte = 1 << 20;

        assertThat(Engine.Limits.of(LEASE, 100_000, null, 128 * megabyte))
                .isEqualTo(new Engine.Limits(LEASE, 12_582, 16 * megabyte - 12_582_000));
        assertThat(Engine.Limits.of(LEASE, 100_000, null, 8192 * megabyte))
                .isEqualTo(new Engine.Limits(LEASE, 100_000, 32 * megabyte));
        assertThat(Engine.Limits.of(LEASE, 500_000, null, 8192 * megabyte).maxUnconfirmed())
                .isEqualTo(500_000);
        assertThat(Engine.Limits.of(LEASE, 100, 1_000_000L, megabyte))
                .isEqualTo(new Engine.Limits(LEASE, 100, 900_000));
        assertThat(one.eviction().keys()).isZero();
    }

    @Test
    void outageIsReportedOnceThenAtIntervalsThenAtItsEnd() {
        link.fault = Fault.DOWN;
        succeeds(wins(one, onKey(1)));
        succeeds(wins(one, onKey(2)));
        time.pass(Duration.ofSeconds(65));
        assertThat(one.outage()).contains("down");

        recover();
        assertThat(news).containsExactly("started: down", "continues 30s 2/0", "continues 60s 2/0", "ended 2/0");
        assertThat(one.outage()).isEmpty();
    }

    @Test
    void observerNeedsToHearNothing() {
        Observer deaf = new Observer() {};
        Engine engine = new Engine(link, deaf, LIMITS, time::nanoTime, time);
        link.fault = Fault.DOWN;
        Claim claim = wins(engine, REJECT);
        time.pass(LIMITS.maxExecution().plusSeconds(1));
        succeeds(claim);
        deaf.forCall().called("pay", KEY, Observer.DEGRADED);
        deaf.timed("pay", 1);
        deaf.recordLost(KEY);
        deaf.handOverDelayed(1, LEASE);

        recover();
        assertReplayed(two.claim(REPLAY));
    }

    @Test
    void onlyOutcomesThatMetARecordAreDuplicates() {
        assertThat(Arrays.stream(ErrorCode.values()).filter(error -> Observer.isDuplicate(error.code())))
                .allMatch(error -> error.httpStatus() == 409 || error == ErrorCode.CONFLICT)
                .hasSize(5);
    }

    @Test
    void drainCountsWhatTheStoreDidNotGet() {
        link.fault = Fault.DOWN;
        succeeds(wins(one, onKey(1)));
        Claim running = wins(one, onKey(2));
        assertThat(one.drain(Duration.ofMillis(20), Duration.ZERO)).isEqualTo(2);

        succeeds(running);
        recover();
        assertThat(one.drain(Duration.ofDays(1), Duration.ofDays(1))).isZero();
    }

    private void recover() {
        link.fault = Fault.NONE;
        time.tick();
        time.tick();
    }
}
