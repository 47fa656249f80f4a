package dev.forge.idempotent.it.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

class ChildKeyIT {
    @AutoClose
    private static final App APP =
            App.of(Steps.class).property("idempotent.redis.timeout", "10s").start();

    private final Steps steps = APP.bean(Steps.class);
    private final String order = UUID.randomUUID().toString();

    @Test
    void isTheSameOnARetryAndDiffersByStepKeyAndOperation() {
        String key = steps.pay(order, "debit");

        assertThat(steps.pay(order, "debit")).isEqualTo(key);
        assertThat(List.of(
                        key,
                        steps.pay(order, "credit"),
                        steps.pay(order + 2, "debit"),
                        steps.refund(order).join()))
                .doesNotHaveDuplicates();
    }

    @Test
    void isAValidClientKeyThatShowsNothingWhateverTheStep() {
        assertThat(steps.pay(order, "账户\r\n\"".repeat(200)))
                .matches("[\\w-]{22,255}")
                .doesNotContain(order);
    }

    @Test
    void isRefusedWhereNoKeyNamesOneOperation() {
        assertThatIllegalStateException()
                .isThrownBy(() -> steps.derived(order))
                .withMessageContainingAll("Steps.derived", "business key");
        assertThatIllegalStateException()
                .isThrownBy(() -> steps.exclusive(order))
                .withMessageContainingAll("Steps.exclusive", "EXCLUSIVE");
    }

    @Test
    void isRefusedOnceTheGuardedCallHasEnded() {
        steps.pay(order, "debit");

        assertThatIllegalStateException()
                .isThrownBy(() -> IdempotentContext.childKey("debit"))
                .withMessageContaining("needs a guarded call");
    }

    @Test
    void isTheCallsOwnInEachOfItsOperatorsOnAnyThread() {
        List<String> payers = List.of("ann", "bob", "eve");

        for (List<String> seen : List.of(
                steps.each(order, payers).collectList().block(),
                steps.all(order, payers).block(),
                steps.blocking(order, payers))) {
            assertThat(seen).containsExactly("own", "own", "own");
        }
    }

    @Test
    void isNeverThatOfAnotherCallWhichSharesAPublisher() {
        Sinks.One<String> login = Sinks.one();
        AtomicInteger waiting = new AtomicInteger();
        Mono<String> token = Mono.defer(() -> login.asMono().map(String::trim)).cache();
        List<CompletableFuture<String>> calls = Stream.of(1, 2)
                .map(call -> steps.after(order + call, token, waiting).toFuture())
                .toList();
        await().until(() -> waiting.get() == 2);

        login.tryEmitValue("token").orThrow();

        assertThat(calls).extracting(CompletableFuture::join).containsOnly("none");
    }

    @Test
    void longChainOfOperatorsStaysWithinTheStack() {
        assertThat(steps.chain(order).block()).isEqualTo(20_000);
    }

    static class Steps {

        @Idempotent(key = "#order")
        Flux<String> each(String order, List<String> payers) {
            return compared(payers);
        }

        @Idempotent(key = "#order")
        Mono<List<String>> all(String order, List<String> payers) {
            return compared(payers).collectList();
        }

        @Idempotent(key = "#order")
        List<String> blocking(String order, List<String> payers) {
            return compared(payers).collectList().block();
        }

        /** Each step ends on another thread, where the next one begins. */
        private static Flux<String> compared(List<String> payers) {
            IdempotentContext own = IdempotentContext.current();
            return Flux.defer(() -> Flux.fromIterable(payers).concatMap(payer -> {
                String whose = IdempotentContext.childKey(payer).equals(own.keyFor(payer)) ? "own" : "another's";
                return Mono.fromFuture(
                        new CompletableFuture<String>().completeOnTimeout(whose, 5, TimeUnit.MILLISECONDS));
            }));
        }

        @Idempotent(key = "#order", fingerprint = "none")
        Mono<String> after(String order, Mono<String> shared, AtomicInteger waiting) {
            return shared.map(token -> IdempotentContext.childKey("debit"))
                    .onErrorReturn(IllegalStateException.class, "none")
                    .mergeWith(Mono.fromRunnable(waiting::incrementAndGet))
                    .single();
        }

        @Idempotent(key = "#order")
        Mono<Long> chain(String order) {
            Flux<Integer> all = Flux.empty();
            for (int i = 0; i < 20_000; i++) {
                all = all.concatWith(Mono.just(i));
            }
            return all.count();
        }

        /** Always counts as failed, so that each call is a retry that runs. */
        @Idempotent(key = "#order", unless = "true")
        String pay(String order, String step) {
            return IdempotentContext.childKey(step);
        }

        @Idempotent(key = "#order")
        CompletableFuture<String> refund(String order) {
            IdempotentContext context = IdempotentContext.current();
            return CompletableFuture.supplyAsync(() -> context.keyFor("debit"));
        }

        @Idempotent
        String derived(String order) {
            return IdempotentContext.childKey("debit");
        }

        @Idempotent(key = "#order", mode = Mode.EXCLUSIVE)
        String exclusive(String order) {
            return IdempotentContext.childKey("debit");
        }
    }
}
