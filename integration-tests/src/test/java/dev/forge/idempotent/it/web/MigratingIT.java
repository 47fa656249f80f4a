package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The recipes of docs/migrating.md. Those for a job's ticks are in the scheduling tests, and RuoYi's in {@link RecipesIT}. */
class MigratingIT {

    private static final AtomicInteger RUNS = new AtomicInteger();
    private static App app;

    private final String no = UUID.randomUUID().toString();

    @BeforeAll
    static void start() {
        app = App.of(Handlers.class, Services.class)
                .with(Feature.MVC)
                .property("spring.application.name", UUID.randomUUID())
                .property("idempotent.token.endpoint.enabled", true)
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void returnCacheReplaysOnlyTheSameCallersSameRequest() {
        String first = post("ann", "/order", 1).send().text();

        assertThat(post("ann", "/order", 1).send().text()).isEqualTo(first);
        assertThat(post("ann", "/order", 2).send().json("$.code")).isEqualTo("conflict");
        assertThat(post("bob", "/order", 1).send().json("$.code")).isEqualTo("conflict");
        assertThat(app.http().post("/order?amount=1").send().json("$.code")).isEqualTo("key_missing");
    }

    @Test
    void tokenBelongsToItsCallerAndSurvivesAFailure() {
        String token =
                post("ann", "/idempotent/token", 0).send().json("$.token").toString();
        String header = "X-Idempotent-Token";

        assertThat(post("bob", "/token", 1).header(header, token).send().json("$.code"))
                .isEqualTo("token_invalid");
        assertThat(post("ann", "/token", -1).header(header, token).send().status())
                .isEqualTo(500);
        Http.Request spend = post("ann", "/token", 1).header(header, token);
        assertThat(spend.send().text()).matches("\\d+").isEqualTo(spend.send().text());
    }

    @Test
    void defaultResolverIgnoresTheUserUntilItExpires() {
        int before = RUNS.get();
        CompletableFuture<Void> work = new CompletableFuture<>();
        Handlers.gate = work;
        CompletableFuture<Http.Response> first = post("ann", "/shared", 1).sendAsync();
        await().until(() -> RUNS.get() > before);

        assertThat(post("bob", "/shared", 1).send().json("$.code")).isEqualTo("in_progress");
        work.complete(null);
        assertThat(first.join().status()).isEqualTo(200);
        await().until(() -> post("bob", "/shared", 1).send().status() == 200);
    }

    @Test
    void expressionResolverComparesNothingButTheKey() {
        assertThat(post("ann", "/expression", 1).send().status()).isEqualTo(200);
        assertThat(post("bob", "/expression", 2).send().json("$.code")).isEqualTo("duplicate");
    }

    @Test
    void keyThatIsKeptAfterAnExceptionBlocksTheRepeat() {
        assertThat(post("ann", "/kept", -1).send().status()).isEqualTo(500);
        assertThat(post("ann", "/kept", -1).send().json("$.code")).isEqualTo("outcome_unknown");
    }

    @Test
    void methodsWithOneLockExcludeEachOtherOnlyWhileOneRuns() {
        Services services = app.bean(Services.class);

        services.settle(() -> assertThatThrownBy(
                        () -> CompletableFuture.runAsync(services::archive).join())
                .hasCauseInstanceOf(IdempotentException.InProgress.class));

        int before = RUNS.get();
        services.archive();
        services.archive();
        assertThat(RUNS).hasValue(before + 2);
    }

    private Http.Request post(String user, String path, int amount) {
        return app.http().post(path + "?no=" + no + "&amount=" + amount).header("X-User-Id", user);
    }

    @RestController
    static class Handlers {
        static volatile CompletableFuture<Void> gate;

        @Idempotent(name = "order", key = "#no", mode = Mode.REPLAY, expire = "1h")
        @PostMapping("/order")
        int order(@RequestParam(required = false) String no, @RequestParam int amount) {
            return run(amount);
        }

        @Idempotent(source = KeySource.TOKEN, mode = Mode.REPLAY)
        @PostMapping("/token")
        int token(@RequestParam int amount) {
            return run(amount);
        }

        @Idempotent(expire = "1s", scope = Scope.SHARED)
        @PostMapping("/shared")
        void shared(@RequestParam int amount) {
            run(amount);
            gate.join();
        }

        @Idempotent(key = "#no", fingerprint = "none", scope = Scope.SHARED)
        @PostMapping("/expression")
        int expression(@RequestParam String no, @RequestParam int amount) {
            return run(amount);
        }

        @Idempotent(keepOn = Exception.class)
        @PostMapping("/kept")
        int kept(@RequestParam int amount) {
            return run(amount);
        }

        private static int run(int amount) {
            if (amount < 0) {
                throw new IllegalArgumentException("negative");
            }
            return RUNS.incrementAndGet();
        }
    }

    static class Services {
        @Idempotent(name = "books", key = "'all'", mode = Mode.EXCLUSIVE)
        void settle(@IdempotentIgnore Runnable meanwhile) {
            meanwhile.run();
        }

        @Idempotent(name = "books", key = "'all'", mode = Mode.EXCLUSIVE)
        void archive() {
            RUNS.incrementAndGet();
        }
    }
}
