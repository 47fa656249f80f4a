package dev.forge.idempotent.it.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.Confirmations;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.test.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** Who waits for Redis once a method has ended. The link hangs from within the method, and no timeout ends a wait. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 1, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ConfirmationIT {

    private RedisServer redis;
    private TcpProxy proxy;
    private Instance one;
    private Instance two;
    private String key;

    @BeforeAll
    void start() {
        redis = RedisServer.start();
        proxy = new TcpProxy(redis.port());
        one = new Instance(distant().with(Feature.MVC));
        two = new Instance(Instance.patient().redis(redis));
        two.app.overtakeCompletions();
    }

    private App.Builder distant() {
        return Instance.application(Doors.class)
                .properties(proxy.redisProperties())
                .property("idempotent.redis.timeout", "10m")
                .bean("proxy", proxy);
    }

    @BeforeEach
    void newKey() {
        one.awaitRecovery();
        one.assertGuarded();
        key = Instance.newKey();
    }

    @AfterEach
    void heal() {
        proxy.heal();
        App.awaitCompletions();
    }

    @AfterAll
    void stop() {
        one.close();
        two.close();
        proxy.close();
        redis.close();
    }

    private String hang() {
        proxy.hang();
        return "receipt";
    }

    @Test
    void successGoesOnAndOnlyAnotherInstanceCanStillSeeItRunning() {
        assertThat(one.payments.pay(key, this::hang)).isEqualTo("receipt");
        assertThat(one.pay(key)).isEqualTo("receipt");
        assertThatThrownBy(() -> two.pay(key)).isInstanceOf(IdempotentException.InProgress.class);

        proxy.heal();
        await().until(() -> two.find(key).orElseThrow() == KeyState.DONE);
        assertThat(two.pay(key)).isEqualTo("receipt");
    }

    @Test
    void soDoFuturesMonosResponsesAndTheTemplate() {
        Doors doors = one.app.bean(Doors.class);
        IdempotentTemplate template = one.app.bean(IdempotentTemplate.class);
        List<Supplier<String>> calls = List.of(
                () -> doors.later(key).join(),
                () -> doors.reactive(key).block(),
                () -> one.app
                        .http()
                        .post("/pay")
                        .header("Idempotency-Key", key)
                        .send()
                        .text(),
                () -> template.execute(Instance.PAY, key, null, String.class, this::hang));
        for (Supplier<String> call : calls) {
            assertThat(call.get()).isEqualTo("receipt");
            assertThat(Confirmations.arePending(one.engine)).isTrue();
            heal();
        }
    }

    @Test
    void failureALockAndAMethodThatFailsClosedWait() {
        List<Supplier<String>> calls = List.of(
                () -> one.payments.pay(key, () -> {
                    throw new IllegalStateException(hang());
                }),
                () -> one.app.bean(Doors.class).locked(key),
                () -> one.payments.payOrFail(key, this::hang));
        for (Supplier<String> call : calls) {
            CompletableFuture<String> ended = CompletableFuture.supplyAsync(call, task -> new Thread(task).start())
                    .exceptionally(failure -> failure.getCause().getMessage());
            await().pollDelay(Duration.ZERO).until(proxy::isHanging);
            await().during(Duration.ofMillis(300)).until(() -> !ended.isDone());
            proxy.heal();
            assertThat(ended.join()).isEqualTo("receipt");
        }
    }

    @Test
    void shutdownSeesTheCompletionThrough() {
        try (Instance leaving = new Instance(distant())) {
            leaving.payAfter(key, proxy::hang);
            assertThat(Confirmations.arePending(leaving.engine)).isTrue();
            CompletableFuture.delayedExecutor(300, TimeUnit.MILLISECONDS).execute(proxy::heal);
        }
        assertThat(two.find(key)).contains(KeyState.DONE);
    }

    @Test
    void tokenIsClaimedBeforeItsCheckHasBeenAnswered() {
        IdempotentTokenService tokens = one.app.bean(IdempotentTokenService.class);
        StringRedisTemplate direct = two.app.bean(StringRedisTemplate.class);
        String token = tokens.issue();
        App.awaitCompletions();
        int before = direct.keys("*").size();
        proxy.delay(Duration.ofMinutes(1));
        CompletableFuture<Void> spent =
                CompletableFuture.runAsync(() -> tokens.consume(token), task -> new Thread(task).start());
        await().atMost(Duration.ofSeconds(30)).until(() -> direct.keys("*").size() == before + 1);
        assertThat(spent).isNotDone();

        proxy.heal();
        proxy.cut();
        spent.join();
        assertThatThrownBy(() -> tokens.consume(token)).isInstanceOf(IdempotentException.Duplicate.class);
    }

    @RestController
    static class Doors {

        @Autowired
        TcpProxy proxy;

        private String hang() {
            proxy.hang();
            return "receipt";
        }

        @Idempotent(key = "#key", mode = Mode.REPLAY)
        CompletableFuture<String> later(String key) {
            return CompletableFuture.supplyAsync(this::hang);
        }

        @Idempotent(key = "#key", mode = Mode.REPLAY)
        Mono<String> reactive(String key) {
            return Mono.fromCallable(this::hang);
        }

        @Idempotent(key = "#key", mode = Mode.EXCLUSIVE)
        String locked(String key) {
            return hang();
        }

        @Idempotent
        @PostMapping("/pay")
        String pay() {
            return hang();
        }
    }
}
