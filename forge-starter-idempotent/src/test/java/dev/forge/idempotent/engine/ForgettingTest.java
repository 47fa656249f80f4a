package dev.forge.idempotent.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.engine.FaultyStore.Fault;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A forgotten record stays away, whoever remembers it. One that is merely missing comes back. */
class ForgettingTest extends TwoEngines {

    @Test
    void keyThatIsForgottenElsewhereRunsAgainAndIsNotWrittenBack() {
        link.dropsRecords = true;
        succeeds(wins(one, REJECT));
        assertThat(now(two.forget(KEY))).isTrue();

        now(wins(one, REJECT).release());
        restartEmpty();
        time.tick();

        assertFree(two);
        assertThat(news).isEmpty();
    }

    @Test
    void writeBackLeavesTheClaimOfTheNextRun() {
        succeeds(wins(one, REJECT));
        now(two.forget(KEY));
        Claim again = wins(two, REJECT);

        link.epoch++;
        time.tick();

        assertFound(one.claim(REJECT), KeyState.RUNNING);
        now(again.complete(Result.NULL));
        assertThat(resultOf(one, 0)).isEqualTo(Result.NULL);
    }

    @Test
    void completionThatIsSentAgainLeavesTheClaimOfTheNextRun() {
        Claim first = wins(one, REJECT);
        link.fault = Fault.LOSES_REPLIES;
        succeeds(first);
        now(two.forget(KEY));
        time.tick();
        Claim again = wins(two, REJECT);

        link.fault = Fault.NONE;
        time.tick();
        time.tick();

        assertFound(one.claim(REJECT), KeyState.RUNNING);
        now(again.complete(Result.NULL));
        assertThat(resultOf(one, 0)).isEqualTo(Result.NULL);
    }

    @Test
    void newerRecordWinsThoughTheMarkWasLostTooAndTheForgottenRecordCameBackFirst() {
        FaultyStore slower = new FaultyStore(shared);
        Engine three = new Engine(slower, new Observer() {}, LIMITS, time::nanoTime, time);
        succeeds(wins(one, REJECT));
        now(three.forget(KEY));
        now(wins(three, REJECT).complete(Result.NULL));
        restartEmpty();
        time.tick();

        slower.epoch++;
        time.tick();
        time.tick();

        assertThat(resultOf(two, 0)).isEqualTo(Result.NULL);
    }

    @Test
    void recordThatIsForgottenHereIsNotWrittenBack() {
        succeeds(wins(one, REJECT));
        restartEmpty();

        CompletableFuture<Boolean> forgotten = one.forget(KEY);
        time.pass(Recovery.GRACE);

        assertThat(now(forgotten)).isTrue();
        assertFree(two);
    }

    @Test
    void forgetWaitsForAWriteBackThatIsOnItsWay() {
        succeeds(wins(one, REJECT));
        restartEmpty();
        link.fault = Fault.SLOW;
        time.tick();
        link.fault = Fault.NONE;
        time.pass(Recovery.GRACE);

        CompletableFuture<Boolean> forgotten = one.forget(KEY);
        assertThat(link.commands).doesNotContain("forget");
        link.reply();

        assertThat(now(forgotten)).isTrue();
        assertFree(two);
    }

    @Test
    void valueThatIsNoRecordCanBeForgottenAndAnOutageIsTold() {
        succeeds(wins(two, REJECT));
        link.fault = Fault.DOWN;
        assertThat(one.forget(KEY)).isCompletedExceptionally();

        link.fault = Fault.NONE;
        link.unreadableCommand = "read";
        assertThat(now(one.forget(KEY))).isTrue();
    }

    @Test
    void evictedRecordIsAnsweredFromMemoryAndAllAreWrittenBackOnceInAWindow() {
        link.dropsRecords = true;
        succeeds(wins(one, REJECT));
        succeeds(wins(one, onKey(1)));

        shared.clear();
        assertReplayed(one.claim(REPLAY));
        time.tick();
        assertReplayed(two.claim(REPLAY));
        assertReplayed(two.claim(onKey(1)));
        assertThat(news).containsExactly("lost record 0", "lost record 1");

        shared.clear();
        assertReplayed(one.claim(REPLAY));
        time.tick();
        assertThat(now(two.find(onKey(1).key()))).isEmpty();
    }

    @Test
    void recordCountsWhileItsMarkCannotBeRead() {
        link.dropsRecords = true;
        succeeds(wins(one, REJECT));
        now(two.forget(KEY));
        link.lostCommand = "read";

        assertReplayed(one.claim(REPLAY));

        assertThat(link.commands).containsOnlyOnce("complete");
    }

    @Test
    void recordThatIsMissingFromAStoreWhichDropsNoneWasDeleted() {
        succeeds(wins(one, REJECT));
        shared.clear();

        assertFree(one);
    }
}
