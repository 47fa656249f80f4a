package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LinkFaultsIT extends FaultyLink {

    /** Passes over the reads by which the engine watches for a restart. */
    private CompletableFuture<Void> cutBeforeNextReply(boolean staysDown) {
        return proxy.cutBeforeReply(
                request -> request.contains("idempotent:") && !request.contains(":__________"), staysDown);
    }

    @Test
    void claimWhoseReplyIsCutMeetsItselfAndWins() {
        CompletableFuture<Void> cut = cutBeforeNextReply(false);
        assertKnownToOthers(one.payOrFail(key));

        assertThat(cut).isDone();
        assertThat(one.outages).hasValue(0);
    }

    @Test
    void appliedClaimOfARefusedCallIsTakenBack() {
        assertThat(cutBeforeNextReply(true)).isNotDone();
        Instance.assertUnavailable(() -> one.payOrFail(key));
        assertRunningForOthers();

        proxy.heal();
        one.awaitRecovery();
        assertThat(two.find(key)).isEmpty();
    }

    @Test
    void appliedClaimOfACallThatProceedsIsCompleted() {
        assertThat(cutBeforeNextReply(true)).isNotDone();
        String receipt = one.payAfter(key, this::assertRunningForOthers);

        proxy.heal();
        assertKnownToOthers(receipt);
        assertThat(one.lostLeases).hasValue(0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void completionWhoseReplyIsCutFailsNobody(boolean staysDown) {
        List<CompletableFuture<Void>> cuts = new ArrayList<>();
        String receipt = one.payAfter(key, () -> cuts.add(cutBeforeNextReply(staysDown)));
        assertThat(cuts.get(0)).succeedsWithin(Duration.ofMinutes(1));
        assertThat(two.payOrFail(key)).isEqualTo(receipt);

        proxy.heal();
        assertKnownToOthers(receipt);
        assertThat(one.lostLeases).hasValue(0);
        assertThat(one.outages).hasValue(staysDown ? 1 : 0);
    }

    @Test
    void onlyTheFirstCallOfAnOutageSendsACommandAndWaits() {
        proxy.hang();
        one.pay(key);
        RecordStore store = one.app.bean(RecordStore.class);
        for (int i = 0; i < 100; i++) {
            assertThat(store.read(new Digest(0, i))).isCompletedExceptionally();
            one.pay(Instance.newKey());
        }

        assertThat(one.engine.unconfirmed()).isEqualTo(101);
    }

    @Test
    void connectionThatSwallowsEverythingIsReplaced() {
        String receipt = two.payOrFail(key);
        App.awaitCompletions();
        long epoch = one.epoch();
        proxy.strand();

        assertThat(one.pay(key)).isEqualTo(receipt);

        assertThat(one.epoch()).isEqualTo(epoch);
        assertThat(one.outages).hasValue(0);
    }

    @Test
    void proxyThatClosesTheConnectionAtInfoIsNotAskedAgain() {
        try (TcpProxy strict = new TcpProxy(redis.server().port())) {
            CompletableFuture<Void> cut =
                    strict.cutBeforeReply(request -> request.contains("INFO\r\n$11\r\nreplication"), false);
            try (Instance behind = new Instance(Instance.patient().properties(strict.redisProperties()))) {
                assertThat(cut).isDone();
                CompletableFuture<Void> again = strict.cutBeforeReply(request -> request.contains("$4\r\nINFO"), false);
                strict.cut();

                behind.assertGuarded();

                assertThat(again).isNotDone();
                assertThat(behind.epoch())
                        .as("a new connection counts as a loss")
                        .isPositive();
                assertThat(behind.outages).hasValue(0);
            }
        }
    }

    @Test
    void slowRepliesAreNoOutage() {
        proxy.delay(Instance.TIMEOUT.dividedBy(10));
        assertKnownToOthers(one.payOrFail(key));
        assertThat(one.outages).hasValue(0);
    }

    @Test
    void renewalThatTimesOutIsTriedAgainAndFailsNobody() {
        String receipt = one.payments.payOnShortLease(key, () -> {
            proxy.hang();
            one.awaitOutage();
            proxy.heal();
            one.awaitRecovery();
            eventually().until(() -> two.find(key).isPresent());
            return Instance.receipt();
        });

        assertKnownToOthers(receipt);
    }

    @Test
    void callThatRunsForTenLeasesKeepsItsKey() {
        String receipt = one.payments.payOnShortLease(key, () -> {
            eventually()
                    .pollDelay(Duration.ofSeconds(3))
                    .untilAsserted(() -> assertThat(two.find(key)).contains(KeyState.RUNNING));
            return Instance.receipt();
        });

        assertKnownToOthers(receipt);
    }

    @Test
    void interruptedOwnerRecordsItsOutcomeAndIsNoOutage() {
        proxy.delay(Duration.ofMillis(20));
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> one.payAfter(key, () -> {
                    throw new IllegalStateException("interrupted");
                }))
                .hasMessage("interrupted");
        String receipt = one.payOrFail(key);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(two.payOrFail(key)).isEqualTo(receipt);
        assertThat(one.outages).hasValue(0);
    }

    @Test
    void claimThatGetsAnUnknownErrorMayHaveRunAndIsTakenBack() {
        proxy.answer("-upstream failure\r\n");
        Instance.assertUnavailable(() -> one.payOrFail(key));
        proxy.heal();
        // The proxy may have answered two commands with one error.
        proxy.cut();

        one.awaitRecovery();
        assertThat(two.find(key)).isEmpty();
    }

    @AfterEach
    void clearInterrupt() {
        Thread.interrupted();
    }
}
