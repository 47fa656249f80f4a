package dev.forge.idempotent.it.core;

import static dev.forge.idempotent.it.core.TwoInstances.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.retry.annotation.Retry;
import io.reactivex.rxjava3.core.Single;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Recover;
import org.springframework.retry.annotation.Retryable;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The guard beside advice that runs the method again, or answers in its place. */
class RetryAdviceIT {

    private static final int FALLBACK = -1;
    private static final Runs runs = new Runs();
    private static App app;
    private static Gateway gateway;

    private final String key = UUID.randomUUID().toString();

    static class Timeout extends RuntimeException {}

    @Retention(RetentionPolicy.RUNTIME)
    @Idempotent(
            key = "#no",
            mode = Mode.REPLAY,
            keepOn = {Timeout.class, TimeoutException.class})
    @interface Payment {}

    @RestController
    static class Gateway {
        @Autowired
        Runs runs;

        @Payment
        @Transactional
        @Retry(name = "gateway", fallbackMethod = "instead")
        public int resilient(String no) {
            return runs.run();
        }

        @Payment
        @Retry(name = "gateway", fallbackMethod = "insteadLater")
        public CompletableFuture<Integer> future(String no) {
            return CompletableFuture.supplyAsync(runs::run);
        }

        @Payment
        @Retryable(backoff = @Backoff(delay = 1), recover = "recover")
        public int springRetry(String no) {
            return runs.run();
        }

        @Idempotent(key = "#no", keepOn = Timeout.class, dryRun = "true")
        @Retry(name = "gateway", fallbackMethod = "instead")
        public int tried(String no) {
            return runs.run();
        }

        @Payment
        public int ownValue(String no) {
            return runs.run();
        }

        @Payment
        public Mono<Integer> ownMono(String no) {
            return Mono.fromCallable(runs::run);
        }

        @Payment
        public Single<Integer> ownSingle(String no) {
            return Single.fromCallable(runs::run);
        }

        @Payment
        public Mono<Integer> endless(String no) {
            return Mono.fromCallable(runs::run).then(Mono.never());
        }

        @Payment
        @Cacheable(cacheNames = "quotes", key = "'all'")
        public int cached(String no) {
            return runs.run();
        }

        @Idempotent
        @PostMapping("/pay")
        @CircuitBreaker(name = "gateway", fallbackMethod = "busy")
        public String pay() {
            return "paid " + runs.run();
        }

        @Idempotent
        @PostMapping("/wrapped")
        public String wrapped() {
            return "paid " + runs.run();
        }

        int instead(String no, Throwable failure) {
            return FALLBACK;
        }

        CompletableFuture<Integer> insteadLater(String no, Throwable failure) {
            return CompletableFuture.completedFuture(FALLBACK);
        }

        @Recover
        int recover(RuntimeException failure, String no) {
            return FALLBACK;
        }

        String busy(Throwable failure) {
            return "busy";
        }
    }

    /** An application's own retry and fallback. */
    @Aspect
    static class Stubborn {
        @Around("execution(* *..RetryAdviceIT.Gateway.ownValue(..))")
        Object value(ProceedingJoinPoint call) throws Throwable {
            for (int i = 0; i < 3; i++) {
                try {
                    return call.proceed();
                } catch (RuntimeException failure) {
                    // Tries again.
                }
            }
            return FALLBACK;
        }

        @Around("execution(* *..RetryAdviceIT.Gateway.ownMono(..))")
        Object mono(ProceedingJoinPoint call) throws Throwable {
            return ((Mono<?>) call.proceed()).cast(Integer.class).retry(2).onErrorReturn(FALLBACK);
        }

        @Around("execution(* *..RetryAdviceIT.Gateway.ownSingle(..))")
        Object single(ProceedingJoinPoint call) throws Throwable {
            return ((Single<?>) call.proceed()).cast(Integer.class).retry(2).onErrorReturnItem(FALLBACK);
        }

        @Around("execution(* *..RetryAdviceIT.Gateway.endless(..))")
        Object limited(ProceedingJoinPoint call) throws Throwable {
            return ((Mono<?>) call.proceed()).timeout(Duration.ofMillis(200)).retry(2);
        }
    }

    /** Stands outside the guard, where the signal of a replay passes it. */
    @Aspect
    @Order(0)
    static class Outer {
        @Around("execution(* *..RetryAdviceIT.Gateway.wrapped(..))")
        Object value(ProceedingJoinPoint call) throws Throwable {
            try {
                return call.proceed();
            } catch (RuntimeException first) {
                try {
                    return call.proceed();
                } catch (RuntimeException second) {
                    return "busy";
                }
            }
        }
    }

    @EnableRetry
    @EnableCaching
    @Import(ConcurrentMapCacheManager.class)
    static class Advice {}

    @BeforeAll
    static void start() {
        app = App.of(Gateway.class, Stubborn.class, Outer.class, Advice.class)
                .with(Feature.RESILIENCE4J, Feature.MVC, Feature.JDBC)
                .property("resilience4j.retry.instances.gateway.wait-duration", "1ms")
                .bean("runs", runs)
                .start();
        gateway = app.bean(Gateway.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void reset() {
        runs.reset();
    }

    static Stream<Named<BiFunction<Gateway, String, Integer>>> advice() {
        return Stream.of(
                Named.of("Resilience4j", Gateway::resilient),
                Named.of(
                        "Resilience4j on a future",
                        (bean, no) -> Mono.fromFuture(bean.future(no)).block()),
                Named.of("spring-retry", Gateway::springRetry),
                Named.of("an aspect", Gateway::ownValue),
                Named.of("an aspect on a Mono", (bean, no) -> bean.ownMono(no).block()),
                Named.of(
                        "an aspect on a Single",
                        (bean, no) -> bean.ownSingle(no).blockingGet()));
    }

    @ParameterizedTest
    @MethodSource("advice")
    void fallbackIsNotStored(BiFunction<Gateway, String, Integer> pay) {
        runs.failingWith(new IllegalStateException("declined"));
        assertThat(pay.apply(gateway, key)).isEqualTo(FALLBACK);
        assertThat(runs.count()).isEqualTo(3);
        runs.doing(() -> null);
        assertThat(pay.apply(gateway, key)).isEqualTo(pay.apply(gateway, key)).isEqualTo(4);
    }

    @ParameterizedTest
    @MethodSource("advice")
    void successOfALaterAttemptIsStored(BiFunction<Gateway, String, Integer> pay) {
        runs.doing(() -> {
            runs.doing(() -> null);
            throw new IllegalStateException("declined");
        });
        assertThat(pay.apply(gateway, key)).isEqualTo(pay.apply(gateway, key)).isEqualTo(2);
    }

    @ParameterizedTest
    @MethodSource("advice")
    void retryDoesNotRunTheMethodAfterAKeepOnException(BiFunction<Gateway, String, Integer> pay) {
        runs.failingWith(new Timeout());
        assertThat(pay.apply(gateway, key)).isEqualTo(FALLBACK);
        assertRefused("outcome_unknown", () -> pay.apply(gateway, key));
        assertThat(runs.count()).isOne();
    }

    @Test
    void dryRunStopsNoRetry() {
        runs.failingWith(new Timeout());
        assertThat(gateway.tried(key)).isEqualTo(FALLBACK);
        assertThat(runs.count()).isEqualTo(3);
    }

    @Test
    void keepOnHoldsForATimeLimitThatTheMethodNeverSees() {
        assertThatThrownBy(() -> gateway.endless(key).block()).hasCauseInstanceOf(TimeoutException.class);
        assertRefused("outcome_unknown", () -> gateway.endless(key).block());
        assertThat(runs.count()).isOne();
    }

    @Test
    void retryDoesNotRunTheMethodAfterItsCommit() {
        runs.doing(() -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    throw new IllegalStateException("no mail");
                }
            });
            return null;
        });
        assertThat(gateway.resilient(key)).isEqualTo(FALLBACK);
        assertThat(gateway.resilient(key)).isOne();
        assertThat(runs.count()).isOne();
    }

    @Test
    void retryRunsTheMethodAfterARefusedCommit() {
        runs.doing(() -> {
            runs.doing(() -> null);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCommit(boolean readOnly) {
                    throw new IllegalStateException("stale");
                }
            });
            return null;
        });
        assertThat(gateway.resilient(key)).isEqualTo(gateway.resilient(key)).isEqualTo(2);
    }

    @Test
    void cacheHitLeavesItsKeyFree() {
        assertThat(gateway.cached("other" + key)).isEqualTo(gateway.cached(key)).isOne();
        app.bean(ConcurrentMapCacheManager.class).getCache("quotes").clear();
        assertThat(gateway.cached(key)).isEqualTo(2);
    }

    @Test
    void circuitBreakerSeesNoReplayAndItsFallbackIsNotReplayed() {
        var breaker = app.bean(CircuitBreakerRegistry.class).circuitBreaker("gateway");
        assertThat(post("/pay", key).text()).isEqualTo(post("/pay", key).text()).isEqualTo("paid 1");
        assertThat(breaker.getMetrics().getNumberOfBufferedCalls()).isOne();
        breaker.transitionToForcedOpenState();
        assertThat(post("/pay", key).text()).isEqualTo("paid 1");
        assertThat(post("/pay", "b" + key).text()).isEqualTo("busy");
        breaker.transitionToClosedState();
        assertThat(post("/pay", "b" + key).text()).isEqualTo("paid 2");
    }

    @Test
    void replaySurvivesARetryAndAFallbackOutsideTheGuard() {
        assertThat(post("/wrapped", key).text())
                .isEqualTo(post("/wrapped", key).text())
                .isEqualTo("paid 1");
    }

    private static Http.Response post(String path, String key) {
        return app.http()
                .post(path)
                .header("Idempotency-Key", key)
                .header("X-User-Id", "7")
                .send();
    }
}
