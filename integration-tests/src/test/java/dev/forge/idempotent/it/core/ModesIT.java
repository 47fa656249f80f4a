package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.it.support.App;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.context.i18n.LocaleContextHolder;

class ModesIT extends TwoInstances {

    record Reply(int code) {}

    static class Payments {
        private final Runs runs;

        Payments(Runs runs) {
            this.runs = runs;
        }

        @Idempotent(key = "#no")
        int reject(String no, int amount) {
            return runs.run();
        }

        @Idempotent(key = "#no", mode = Mode.REPLAY, waitFor = "60")
        int replay(String no) {
            return runs.run();
        }

        @Idempotent(key = "#no", mode = Mode.REPLAY, waitFor = "${test.wait:50ms}", lease = "2s")
        int impatient(String no) {
            return runs.run();
        }

        @Idempotent(key = "#account", mode = Mode.EXCLUSIVE)
        int exclusive(String account, int amount) {
            return runs.run();
        }

        @Idempotent(key = "#no", expire = "100ms")
        int brief(String no) {
            return runs.run();
        }

        @Idempotent(key = "#no", unless = "#result.code != 200", fingerprint = "none")
        Reply enveloped(String no, Reply reply) {
            runs.run();
            return reply;
        }

        @Idempotent(key = "#no", keepOn = SocketTimeoutException.class)
        int gateway(String no) {
            return runs.run();
        }

        @Idempotent(key = "#no", message = "${test.message:Easy, tiger}")
        void polite(String no) {}

        @Idempotent(key = "#no", fingerprint = "none")
        int parent(String no, IntSupplier steps) {
            return steps.getAsInt();
        }
    }

    @Override
    App.Builder application() {
        return App.of(Payments.class);
    }

    private Payments here() {
        return one.bean(Payments.class);
    }

    private Payments there() {
        return two.bean(Payments.class);
    }

    @Test
    void rejectThrowsDuringAndAfterTheFirstCall() {
        var first = held(() -> here().reject(key, 5));
        assertRefused("in_progress", () -> here().reject(key, 5));
        assertRefused("in_progress", () -> there().reject(key, 5));
        assertRefused("conflict", () -> there().reject(key, 6));
        gate.countDown();
        assertThat(first.join()).isOne();
        assertRefused("duplicate", () -> there().reject(key, 5));
        assertRefused("conflict", () -> here().reject(key, 6));
        assertThat(runs.count()).isOne();
    }

    @Test
    void concurrentDuplicatesOnTwoInstancesShareOneResult() {
        var first = held(() -> here().replay(key));
        var duplicates = IntStream.range(0, 200)
                .mapToObj(i -> elsewhere(() -> (i % 2 == 0 ? here() : there()).replay(key)))
                .toList();
        await().until(() ->
                one.bean(Engine.class).waiting() + two.bean(Engine.class).waiting() == 200);
        gate.countDown();
        assertThat(first.join()).isOne();
        assertThat(duplicates).extracting(CompletableFuture::join).containsOnly(1);
        assertThat(runs.count()).isOne();
    }

    @Test
    void oneWaiterTakesOverFromAFailedCall() {
        runs.doing(() -> {
            if (runs.count() == 1) {
                gate.await();
                throw new IllegalStateException("declined");
            }
            return null;
        });
        var first = elsewhere(() -> here().replay(key));
        await().until(() -> runs.count() == 1);
        var waiters = List.of(elsewhere(() -> here().replay(key)), elsewhere(() -> there().replay(key)));
        await().until(() ->
                one.bean(Engine.class).waiting() + two.bean(Engine.class).waiting() == 2);
        gate.countDown();
        assertThatThrownBy(first::join).hasRootCauseMessage("declined");
        assertThat(waiters).extracting(CompletableFuture::join).containsOnly(2);
    }

    @Test
    void waitEndsAfterWaitForAndLeaseIsRenewed() {
        var first = held(() -> here().impatient(key));
        await().during(Duration.ofMillis(2300))
                .untilAsserted(() -> assertRefused("in_progress", () -> there().impatient(key)));
        gate.countDown();
        assertThat(first.join()).isOne();
    }

    @Test
    void interruptedWaiterGetsInProgressAndKeepsItsFlag() {
        var first = held(() -> here().replay(key));
        Thread.currentThread().interrupt();
        assertRefused("in_progress", () -> there().replay(key));
        assertThat(Thread.interrupted()).isTrue();
        gate.countDown();
        assertThat(first.join()).isOne();
    }

    @Test
    void exclusiveRunsOneAtATimeWhateverTheArguments() {
        var first = held(() -> here().exclusive(key, 1));
        assertRefused("in_progress", () -> there().exclusive(key, 2));
        gate.countDown();
        assertThat(first.join()).isOne();
        assertThat(there().exclusive(key, 1)).isEqualTo(2);
    }

    @Test
    void callNeverWaitsForItsOwnThread() {
        runs.doing(() -> runs.count() == 1 ? here().exclusive(key, 2) : null);
        here().exclusive(key, 1);
        assertThat(runs.count()).isEqualTo(2);
        runs.doing(() -> assertRefused("result_unavailable", () -> here().replay(key)));
        assertThat(here().replay(key)).isEqualTo(3);
    }

    @Test
    void failedCallFreesItsKey() {
        runs.failingWith(new IllegalStateException("declined"));
        assertThatThrownBy(() -> here().reject(key, 5)).hasMessage("declined");
        runs.doing(() -> null);
        assertThat(there().reject(key, 6)).isEqualTo(2);
    }

    @Test
    void unlessFreesTheKeyAndAnUnlessThatThrowsDoesNot() {
        assertThat(here().enveloped(key, new Reply(500)).code()).isEqualTo(500);
        assertThat(there().enveloped(key, null)).isNull();
        assertRefused("duplicate", () -> here().enveloped(key, new Reply(200)));
    }

    @Test
    void keepOnLeavesTheOutcomeUnknownAlsoAsACause() {
        runs.failingWith(new UncheckedIOException(new SocketTimeoutException()));
        assertThatThrownBy(() -> here().gateway(key)).isInstanceOf(UncheckedIOException.class);
        assertRefused("outcome_unknown", () -> there().gateway(key));
    }

    @Test
    void keyIsFreeAfterExpire() {
        here().brief(key);
        await().ignoreExceptions().until(() -> there().brief(key) == 2);
    }

    @Test
    void rejectionSpeaksTheCallersLanguageOrTheOperationsWords() {
        here().polite(key);
        assertRefused("duplicate", () -> here().polite(key)).hasMessage("Easy, tiger");
        here().reject(key, 1);
        try {
            LocaleContextHolder.setLocale(Locale.SIMPLIFIED_CHINESE);
            assertRefused("duplicate", () -> here().reject(key, 1)).hasMessageContaining("请勿重复提交");
            LocaleContextHolder.setLocale(Locale.GERMAN);
            assertRefused("duplicate", () -> here().reject(key, 1)).hasMessageContaining("already been processed");
        } finally {
            LocaleContextHolder.resetLocaleContext();
        }
    }

    @Test
    void retriedParentGetsItsChildsResultAndKeys() {
        List<String> childKeys = new ArrayList<>();
        assertThatThrownBy(() -> here().parent(key, () -> {
                    childKeys.add(IdempotentContext.childKey("debit"));
                    here().reject(key, 5);
                    throw new IllegalStateException("second step");
                }))
                .hasMessage("second step");
        assertRefused(
                "conflict",
                () -> there().parent("other " + key, () -> {
                    childKeys.add(IdempotentContext.childKey("debit"));
                    return there().reject(key, 5);
                }));
        int result = there().parent(key, () -> {
            childKeys.add(IdempotentContext.childKey("debit"));
            int child = there().reject(key, 5);
            assertRefused("duplicate", () -> there().reject(key, 5));
            return child;
        });
        assertThat(result).isOne();
        assertThat(runs.count()).isOne();
        assertThat(childKeys.get(0)).isEqualTo(childKeys.get(2)).isNotEqualTo(childKeys.get(1));
    }
}
