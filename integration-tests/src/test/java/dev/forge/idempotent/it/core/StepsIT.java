package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Servers;
import dev.forge.idempotent.it.support.TcpProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A retry is given the steps that its run had finished, and a new run makes them all. */
class StepsIT extends TwoInstances {

    private final Queue<String> effects = new ConcurrentLinkedQueue<>();

    @Override
    App.Builder application() {
        return App.of(Orders.class, Stock.class).bean("effects", new Effects(effects));
    }

    @BeforeEach
    void forgetEffects() {
        effects.clear();
    }

    /** The ways in which a run's key comes to be free again after its success. */
    enum Again {
        EXPIRED,
        LOCK,
        FORGOTTEN
    }

    private void run(App app, Again how, Consumer<Stock> work) {
        Runnable steps = () -> work.accept(app.bean(Stock.class));
        Orders orders = app.bean(Orders.class);
        switch (how) {
            case EXPIRED ->
                await().pollInSameThread()
                        .ignoreExceptionsMatching(IdempotentException.Duplicate.class::isInstance)
                        .until(() -> orders.brief(key, steps));
            case LOCK -> orders.locked(key, steps);
            case FORGOTTEN -> {
                app.bean(IdempotentTemplate.class).forget(IdempotentOptions.named("order"), key);
                orders.place(key, steps);
            }
        }
    }

    private void fails(App app, Again how, Consumer<Stock> work) {
        assertThatThrownBy(() -> run(app, how, work.andThen(stock -> fail())))
                .isInstanceOf(UnsupportedOperationException.class);
    }

    private static void fail() {
        throw new UnsupportedOperationException("the test's own");
    }

    @ParameterizedTest
    @EnumSource
    void newRunMakesItsStepsAgain(Again how) {
        run(one, how, stock -> stock.take("a"));
        run(two, how, stock -> stock.take("a"));
        run(two, how, stock -> stock.take("a"));
        assertThat(effects).containsExactly("a", "a", "a");
    }

    @ParameterizedTest
    @EnumSource
    void retryMakesTheRestAndTheRunAfterItMakesAll(Again how) {
        Consumer<Stock> both = stock -> Stream.of("a", "b").forEach(stock::take);
        fails(one, how, stock -> stock.take("a"));
        run(two, how, both);
        assertThat(effects).containsExactly("a", "b");
        run(one, how, both);
        assertThat(effects).containsExactly("a", "b", "a", "b");
    }

    @ParameterizedTest
    @EnumSource
    void retryThatMakesNoStepStillEndsItsRun(Again how) {
        fails(one, how, stock -> stock.take("a"));
        run(one, how, stock -> {});
        run(two, how, stock -> stock.take("a"));
        assertThat(effects).containsExactly("a", "a");
    }

    @Test
    void retryThatMakesNoStepEndsItsRunBeforeItReturns() {
        try (TcpProxy link = new TcpProxy(Servers.redis().port());
                App far = instance().properties(link.redisProperties()).start()) {
            fails(far, Again.FORGOTTEN, stock -> stock.take("a"));
            link.delay(Duration.ofMillis(100));
            run(far, Again.FORGOTTEN, stock -> {});
            run(two, Again.FORGOTTEN, stock -> stock.take("a"));
        }
        assertThat(effects).containsExactly("a", "a");
    }

    @Test
    void equalStepsAreEachMadeOnce() {
        fails(one, Again.LOCK, stock -> Stream.of("a", "b", "a").forEach(stock::take));
        run(two, Again.LOCK, stock -> Stream.of("a", "b", "a", "a").forEach(stock::take));
        assertThat(effects).containsExactly("a", "b", "a", "a");
    }

    @Test
    void equalStepsThatReplayGetTheirOwnResults() {
        List<Integer> results = new ArrayList<>();
        Consumer<Stock> twice = stock -> Stream.of("a", "a").map(stock::count).forEach(results::add);
        fails(one, Again.LOCK, twice);
        run(two, Again.LOCK, twice);
        assertThat(results).containsExactly(1, 2, 1, 2);
    }

    @Test
    void stepThatFailedIsTheSameStepWhenItIsTriedAgain() {
        fails(one, Again.LOCK, stock -> {
            runs.failingWith(new IllegalStateException());
            assertThatThrownBy(() -> stock.count("a")).isInstanceOf(IllegalStateException.class);
            runs.doing(() -> null);
            stock.count("a");
        });
        run(two, Again.LOCK, stock -> assertThat(stock.count("a")).isEqualTo(2));
        assertThat(runs.count()).isEqualTo(2);
    }

    @Test
    void stepWhoseSubscriberGaveUpIsTheSameStepWhenItIsTriedAgain() {
        run(one, Again.LOCK, stock -> {
            CompletableFuture<String> slow = new CompletableFuture<>();
            Mono<String> step = stock.later("a", slow);
            Disposable first = step.subscribe();
            await().until(() -> !effects.isEmpty());
            first.dispose();
            slow.complete("done");
            assertThat(step.block()).isEqualTo("done");
        });
        assertThat(effects).containsExactly("a");
    }

    @Test
    void stepsThatAreUndoneAreMadeAgain() {
        Consumer<Stock> reserve = stock -> {
            stock.take("a");
            stock.reserve(key);
        };
        for (App app : List.of(one, two)) {
            fails(app, Again.LOCK, reserve.andThen(stock -> {
                stock.take("release");
                IdempotentContext.stepsUndone();
            }));
        }
        run(one, Again.LOCK, reserve);
        assertThat(effects).containsExactly("a", key, "release", "a", key, "release", "a", key);
    }

    @Test
    void soAreThoseOfAnEarlierAttemptIfThisOneHasMadeNone() {
        fails(one, Again.LOCK, stock -> stock.take("a"));
        fails(two, Again.LOCK, stock -> IdempotentContext.stepsUndone());
        run(one, Again.LOCK, stock -> stock.take("a"));
        assertThat(effects).containsExactly("a", "a");
    }

    @Test
    void soAreThoseThatADryRunSaysAreUndone() {
        Consumer<Runnable> order = then -> one.bean(Orders.class).tried(key, () -> {
            one.bean(Stock.class).take("a");
            then.run();
        });
        fails(
                one,
                Again.LOCK,
                stock -> order.accept(() -> {
                    IdempotentContext.stepsUndone();
                    fail();
                }));
        run(one, Again.LOCK, stock -> order.accept(() -> {}));
        assertThat(effects).containsExactly("a", "a");
    }

    @Test
    void soAreThoseInsideAStepThatFailed() {
        Consumer<Boolean> order = fails -> one.bean(Orders.class).place(key, () -> {
            one.bean(Stock.class).take("a");
            if (fails) {
                fail();
            }
        });
        fails(one, Again.LOCK, stock -> {
            assertThatThrownBy(() -> order.accept(true)).isInstanceOf(UnsupportedOperationException.class);
            IdempotentContext.stepsUndone();
        });
        run(one, Again.LOCK, stock -> order.accept(false));
        assertThat(effects).containsExactly("a", "a");
    }

    @Test
    void retryIsNotGivenAnEmptyStreamForAStepThatHadItems() {
        Consumer<Stock> read =
                stock -> assertThat(stock.lines().collectList().block()).containsExactly("a");
        fails(one, Again.LOCK, read);
        assertRefused("conflict", () -> run(two, Again.LOCK, read));
    }

    @Test
    void stepsUndoneChangesNothingOutsideARun() {
        one.bean(Stock.class).reserve(key);
        IdempotentContext.stepsUndone();
        assertRefused("duplicate", () -> one.bean(Stock.class).reserve(key));
    }

    @Test
    void stepWithItsOwnKeyIsGivenToARetryAndRefusedToANewRun() {
        fails(one, Again.LOCK, stock -> stock.reserve(key));
        run(two, Again.LOCK, stock -> stock.reserve(key));
        assertRefused("conflict", () -> run(two, Again.LOCK, stock -> stock.reserve(key)))
                .hasMessageContaining("was not completed");
        assertThat(effects).containsExactly(key);
    }

    @Test
    void innerDuplicateIsNeverTheOuterCallsOwn() {
        Orders orders = one.bean(Orders.class);
        Runnable step = () -> one.bean(Stock.class).reserve(key);
        step.run();
        assertRefused("conflict", () -> orders.place(key, step));
        assertThatThrownBy(() -> orders.future(key, step).join())
                .hasCauseInstanceOf(IdempotentException.Conflict.class);
        assertRefused("conflict", () -> orders.mono(key, step).block());
        assertRefused("conflict", () -> orders.flux(key, step).blockLast());
        orders.place(key, () -> assertRefused("duplicate", step::run));
    }

    record Effects(Queue<String> all) {}

    static class Orders {

        @Idempotent(expire = "50ms")
        boolean brief(String cart, @IdempotentIgnore Runnable steps) {
            steps.run();
            return true;
        }

        @Idempotent(key = "#account", mode = Mode.EXCLUSIVE)
        void locked(String account, @IdempotentIgnore Runnable steps) {
            steps.run();
        }

        @Idempotent(name = "order", key = "#no")
        void place(String no, @IdempotentIgnore Runnable steps) {
            steps.run();
        }

        @Idempotent(key = "#no", dryRun = "true")
        void tried(String no, @IdempotentIgnore Runnable steps) {
            steps.run();
        }

        @Idempotent
        CompletableFuture<Void> future(String no, @IdempotentIgnore Runnable steps) {
            return CompletableFuture.runAsync(steps, Runnable::run);
        }

        @Idempotent
        Mono<Void> mono(String no, @IdempotentIgnore Runnable steps) {
            return Mono.fromRunnable(steps);
        }

        @Idempotent
        Flux<Object> flux(String no, @IdempotentIgnore Runnable steps) {
            return Mono.fromRunnable(steps).flux();
        }
    }

    static class Stock {

        @Autowired
        Effects effects;

        @Autowired
        Runs runs;

        @Idempotent
        void take(String item) {
            effects.all().add(item);
        }

        @Idempotent(mode = Mode.REPLAY)
        int count(String item) {
            return runs.run();
        }

        @Idempotent(key = "#no")
        void reserve(String no) {
            effects.all().add(no);
        }

        @Idempotent
        Flux<String> lines() {
            return Flux.just("a");
        }

        @Idempotent
        Mono<String> later(String item, @IdempotentIgnore CompletableFuture<String> result) {
            effects.all().add(item);
            return Mono.fromFuture(result);
        }
    }
}
