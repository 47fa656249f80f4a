package dev.forge.idempotent.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.store.redis.link.Script;
import dev.forge.idempotent.store.redis.link.Traces;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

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
    }

    @Test
    void answerThatDoesNotComeIsNoAnswer() {
        findNone();
        millis = 600;
        assertThat(installation.isClear()).isTrue();
        millis = 1_000;
        assertThat(installation.isClear()).isFalse();
    }

    @Test
    void traceOutlastsItsServer() {
        findNone();
        millis = 600;
        installation.isClear();
        last().none().complete(false);

        assertThat(installation.isClear()).isFalse();
        epoch++;
        assertThat(installation.isClear()).isFalse();
        assertThat(searches).hasSize(2);
    }

    @Test
    void refusalHoldsUntilThereIsAnotherServer() {
        installation.isClear();
        last().none().completeExceptionally(new IllegalStateException("NOPERM"));
        for (; millis < 5_000; millis += 100) {
            assertThat(installation.isClear()).isFalse();
        }
        assertThat(searches).hasSize(1);

        epoch++;
        findNone();
    }

    @Test
    void todaysScriptsAreNoTrace() {
        assertThat(List.of(Script.PROBE, Script.COMPLETE, Script.READ))
                .extracting(script -> new String(script.sha, StandardCharsets.UTF_8))
                .doesNotContainAnyElementsOf(NewInstallation.SCRIPTS);
    }

    @Test
    void anotherServerIsSearchedWhole() {
        findNone();
        epoch++;
        findNone();
        assertThat(searches).hasSize(2);
    }
}
