package dev.forge.idempotent.store.redis.link;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class WatchdogTest {

    private final Watchdog watchdog = new Watchdog(Duration.ofMillis(500));

    @Test
    void unansweredRequestsEndTogetherAfterOneTimeout() {
        List<RedisRequest> requests = sent(3);
        beat(9);
        assertThat(requests).noneMatch(RedisRequest::isDone);
        beat(1);
        assertThat(requests).allMatch(RedisRequest::isCompletedExceptionally);
    }

    @Test
    void queueThatMovesIsNoOutageForUpToTenTimeouts() {
        List<RedisRequest> requests = sent(100);
        for (int i = 0; i < 19; i++) {
            requests.get(i).complete(null);
            beat(5);
        }
        assertThat(requests).noneMatch(RedisRequest::isCompletedExceptionally);

        requests.get(19).complete(null);
        beat(5);
        assertThat(requests.subList(20, 100)).allMatch(RedisRequest::isCompletedExceptionally);
    }

    @Test
    void answersOfOtherShardsDoNotExtendTheWait() {
        RedisRequest unanswered = sent(1).get(0);
        for (int i = 0; i < 10; i++) {
            sent(1).get(0).complete(null);
            beat(1);
        }
        assertThat(unanswered).isCompletedExceptionally();
    }

    private List<RedisRequest> sent(int count) {
        return Requests.givenTo(watchdog::watch, count);
    }

    private void beat(int times) {
        for (int i = 0; i < times; i++) {
            watchdog.beat();
        }
    }
}
