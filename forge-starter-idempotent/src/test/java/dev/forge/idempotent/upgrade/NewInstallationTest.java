package dev.forge.idempotent.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.store.redis.link.Traces;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NewInstallationTest {

    private record Search(Traces traces, CompletableFuture<Boolean> none) {}

    private final List<Search> searches = new ArrayList<>();
    private long millis;
    private long epoch;
    private final NewInstallation installation = new NewInstallation(
            traces -> {
                searches.add(new Search(traces, new CompletableFuture<>()));
                return last().none();
            },
            () -> epoch,
            () -> millis * 1_000_000);

    private Search last() {
        return searches.get(searches.size() - 1);
    }

    private void findNone() {
        assertThat(List.of(installation.isClear(), installation.isClear())).containsOnly(false);
        assertThat(last().traces().records()).isNotNull();
        assertThat(last().none().complete(true)).isTrue();
        assertThat(installation.isClear()).isTrue();
    }

    @Test
    void steadyCallsKeepTheAnswerFreshWithTwoQuestionsASecond() {
        findNone();
        for (; millis < 10_000; millis += 10) {
            assertThat(installation.isClear()).isTrue();
            last().none().complete(true);
        }

        assertThat(searches).hasSizeBetween(15, 21);
        assertThat(searches.stream().skip(1)).allMatch(search -> search.traces().records() == null);
    }

    @Test
    void callAfterAPauseReadsItsFormerKeysAndAsksNothingElse() {
        findNone();
        for (millis = 2_000; millis < 10_000; millis += 2_000) {
            assertThat(installation.isClear()).isFalse();
        }

        assertThat(searches).hasSize(1);
        assertThat(installation.wasClear()).isTrue();
    }

    @Test
    void answerThatDoesNotComeIsNoAnswer() {
        findNone();
        millis = 600;
        assertThat(installation.isClear()).isTrue();
        millis = 1_000;
        assertThat(installation.isClear()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void traceOrRefusalHoldsUntilAnotherServerIsSearched(boolean refused) {
        findNone();
        millis = 600;
        installation.isClear();
        assertThat(
                        refused
                                ? last().none().completeExceptionally(new IllegalStateException("NOPERM"))
                                : last().none().complete(false))
                .isTrue();

        for (; millis < 5_000; millis += 100) {
            assertThat(installation.isClear() || installation.wasClear()).isFalse();
        }
        assertThat(searches).hasSize(2);

        epoch++;
        findNone();
    }

    @Test
    void anotherServerIsSearchedWhole() {
        findNone();
        epoch++;
        findNone();
        assertThat(searches).hasSize(2);
    }
}
