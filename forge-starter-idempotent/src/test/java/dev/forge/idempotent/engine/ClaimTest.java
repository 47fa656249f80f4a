package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.FaultyStore.Fault;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ClaimTest extends TwoEngines {

    @Test
    void firstCallIsTwoCommandsAndDuplicateOne() {
        Claim claim = wins(one, REPLAY);
        succeeds(claim);
        assertReplayed(one.claim(REPLAY));

        assertThat(claim.isDegraded()).isFalse();
        assertThat(link.commands).containsExactly("claim", "complete", "claim");
        assertThat(one.table).isEmpty();
    }

    @Test
    void recordIsRememberedFromTheEndOfItsCall() {
        Claim claim = wins(one, request(Mode.REJECT, POLICY.withExpire(Duration.ofSeconds(30))));
        time.pass(Duration.ofMinutes(1));
        succeeds(claim);

        time.skip(Duration.ofSeconds(29));
        assertReplayed(two.claim(REJECT));
        time.skip(Duration.ofSeconds(1));
        assertFree(two);
    }

    @Test
    void waivedCallSendsNothingAndHoldsNothing() {
        assertThat(one.waive(REPLAY).complete(RESULT)).isDone();
        assertThat(one.waive(REPLAY).release()).isDone();

        assertThat(link.commands).isEmpty();
        assertFree(one);
    }

    @Test
    void duplicateHereIsAnsweredWhileTheCompletionIsOnItsWay() {
        Claim claim = wins(one, REPLAY);
        link.fault = FaultyStore.Fault.SLOW;
        assertThat(claim.complete(RESULT)).isNotDone();
        assertThat(one.table).containsKey(KEY);
        assertReplayed(one.claim(REPLAY));

        link.reply();
        assertThat(one.table).isEmpty();
    }

    @Test
    void failedCallFreesItsKey() {
        now(wins(one, REJECT).release());
        assertFree(two);
    }

    @Test
    void firstSettlementCounts() {
        Claim claim = wins(one, REJECT);
        succeeds(claim);
        now(claim.release());
        now(claim.keep());

        assertReplayed(two.claim(REJECT));
    }

    @Test
    void unknownOutcomeKeepsTheKey() {
        now(wins(one, REJECT).keep());
        assertFound(two.claim(REPLAY), KeyState.UNKNOWN);
    }

    @Test
    void otherFingerprintDoesNotWait() {
        ClaimRequest other =
                new ClaimRequest("pay", KEY, new Fingerprint(null, new Digest(2, 2)), null, Mode.REPLAY, POLICY);
        Claim claim = wins(one, REPLAY);
        assertFound(one.claim(other), KeyState.RUNNING);
        assertFound(two.claim(other), KeyState.RUNNING);
        succeeds(claim);
        assertFound(two.claim(other), KeyState.DONE);
    }

    @Test
    void exclusiveKeyIsFreeAfterSuccess() {
        Claim claim = wins(one, EXCLUSIVE);
        assertFound(two.claim(EXCLUSIVE), KeyState.RUNNING);
        succeeds(claim);

        succeeds(wins(two, REJECT));
        assertFound(one.claim(EXCLUSIVE), KeyState.DONE);
    }

    @Test
    void repeatOnTheHoldingThreadIsAnsweredAtOnce() {
        Claim claim = wins(one, REPLAY);
        claim.hold(RESULT);

        assertReplayed(one.claim(REPLAY));
        assertReplayed(one.claim(EXCLUSIVE));
        assertThat(((ClaimResult.Found) now(one.claim(EXCLUSIVE))).heldHere()).isTrue();
        CompletableFuture.runAsync(() -> assertFound(one.claim(REJECT), KeyState.RUNNING))
                .join();
    }

    @Test
    void leaseIsRenewedWhileTheCallRuns() {
        wins(one, REJECT);
        time.pass(LEASE.multipliedBy(10));

        assertFound(two.claim(REJECT), KeyState.RUNNING);
        assertThat(link.commands).filteredOn("renew"::equals).hasSize(30);
        assertThat(one.running()).isOne();
        assertThat(news).isEmpty();
    }

    @Test
    void renewalPutsBackALostRecordAndReportsItOnce() {
        wins(one, REJECT);
        for (int i = 0; i < 2; i++) {
            shared.clear();
            time.pass(LEASE);
        }

        assertFound(two.claim(REJECT), KeyState.RUNNING);
        assertThat(news).containsExactly("lost pay");
    }

    @Test
    void lostLeaseOfACallInTheLedgerIsNoAlarm() {
        Claim claim = wins(
                one,
                new ClaimRequest(
                        "pay", KEY, Fingerprint.NONE, null, Mode.REJECT, POLICY, ClaimRequest.Purpose.CALL_IN_LEDGER));
        shared.clear();
        succeeds(claim);

        assertReplayed(two.claim(REJECT));
        assertThat(news).isEmpty();
    }

    @Test
    void ownerThatOutsleptItsLeaseLeavesTheNextOwnersResult() {
        Claim late = wins(one, REJECT);
        time.skip(LEASE);
        succeeds(wins(two, REJECT));
        now(late.complete(Result.NULL));

        assertReplayed(one.claim(REPLAY));
        assertThat(news).containsExactly("lost pay");
    }

    @Test
    void settlementWaitsForOneSlowRenewalAtMost() {
        Claim claim = wins(one, REJECT);
        link.fault = Fault.SLOW;
        time.pass(LEASE);
        CompletableFuture<?> released = claim.release();
        assertThat(link.commands).containsExactly("claim", "renew");

        link.fault = Fault.NONE;
        link.reply();
        assertThat(released).isDone();
        assertThat(link.commands).containsExactly("claim", "renew", "release");
    }

    @Test
    void workThatLeftItsThreadLosesTheKeyButCanStillRecordSuccess() {
        Claim claim = wins(one, REJECT);
        time.pass(LIMITS.maxExecution().plusSeconds(1));
        assertThat(now(one.find(KEY))).isEmpty();
        assertThat(news).containsExactly("lost pay");

        succeeds(claim);
        assertReplayed(two.claim(REPLAY));
    }

    @Test
    void overdueSuccessStopsDuplicatesThoughItsReleaseIsConfirmedLater() {
        Claim claim = wins(one, REJECT);
        link.fault = Fault.SLOW;
        time.skip(LIMITS.maxExecution().plusSeconds(1));
        time.tick();
        CompletableFuture<?> completed = claim.complete(RESULT);
        link.fault = Fault.DOWN;
        link.reply();

        assertThat(completed).isDone();
        assertReplayed(one.claim(REPLAY));
    }

    @Test
    void pauseBeforeTheCallBeginsIsNoPartOfItsLongestExecution() {
        link.fault = Fault.SLOW;
        CompletableFuture<ClaimResult> asking = one.claim(REJECT);
        link.fault = Fault.NONE;
        time.skip(LIMITS.maxExecution());
        link.reply();
        time.pass(LEASE);

        assertThat(((Claim) now(asking)).isRunning()).isTrue();
    }

    @Test
    void workOnItsThreadKeepsTheKeyHoweverLongItTakes() {
        wins(one, REJECT).hold(Result.NONE);
        time.pass(LIMITS.maxExecution().multipliedBy(2));
        assertFound(two.claim(REJECT), KeyState.RUNNING);
    }

    @Test
    void forgetFreesAFinishedKeyAndNoRunningOne() {
        Claim claim = wins(one, REJECT);
        assertThat(now(one.forget(KEY))).isFalse();
        assertThat(now(one.find(KEY))).map(StoredRecord::state).contains(KeyState.RUNNING);

        succeeds(claim);
        assertThat(now(one.forget(KEY))).isTrue();
        assertFree(two);
    }

    @Test
    void clearedEngineRecordsNothingOfItsCalls() {
        link.fault = Fault.DOWN;
        succeeds(wins(one, onKey(1)));
        Claim running = wins(one, REJECT);
        one.clear();
        succeeds(running);

        assertThat(one.unconfirmed()).isZero();
        assertFree(one);
    }

    @Test
    void callThatIsStillAskingHoldsNoRecord() {
        link.fault = Fault.SLOW;
        CompletableFuture<ClaimResult> asking = one.claim(REJECT);
        shared.clear();
        link.fault = Fault.NONE;

        assertThat(now(one.find(KEY))).isEmpty();
        assertThat(asking).isNotDone();
    }

    @Test
    void unreadableRecordIsNoReasonToRun() {
        link.fault = Fault.UNREADABLE;
        assertThatThrownBy(() -> now(one.claim(REJECT))).hasCauseInstanceOf(IdempotentException.OutcomeUnknown.class);
        link.fault = Fault.THROWS;
        assertThatThrownBy(() -> now(one.claim(REJECT))).hasRootCauseMessage("misconfigured");
        link.fault = Fault.OVERFLOWS;
        assertThatThrownBy(() -> now(one.claim(REJECT))).hasRootCauseInstanceOf(StackOverflowError.class);
        assertThat(one.table).isEmpty();
    }

    @Test
    void storeThatThrowsNeitherFailsNorHangsASuccess() {
        Claim claim = wins(one, REJECT);
        link.fault = Fault.THROWS;
        succeeds(claim);

        link.fault = Fault.NONE;
        time.tick();
        assertReplayed(two.claim(REPLAY));
    }

    @Test
    void termsNameTheDurationThatIsOutOfRange() {
        assertThatThrownBy(() -> POLICY.withExpire(Duration.ZERO)).hasMessageStartingWith("expire is PT0S");
        assertThatThrownBy(() -> POLICY.withWaitFor(Duration.ofDays(40_000))).hasMessageStartingWith("waitFor is");
    }
}
