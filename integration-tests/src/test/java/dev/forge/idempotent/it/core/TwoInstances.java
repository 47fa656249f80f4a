package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.App;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;

/** Two instances of one application on real Redis, which share a count of executions. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class TwoInstances {

    final Runs runs = new Runs();
    App one;
    App two;
    String key;
    CountDownLatch gate;

    abstract App.Builder application();

    App.Builder instance() {
        // A starved test machine is no outage.
        return application().property("idempotent.redis.timeout", "10s").bean("runs", runs);
    }

    @BeforeAll
    void start() {
        App.Builder application = instance();
        one = application.start();
        two = application.start();
    }

    @AfterAll
    void stop() {
        one.close();
        two.close();
    }

    @BeforeEach
    void reset() {
        runs.reset();
        key = UUID.randomUUID().toString();
        gate = new CountDownLatch(1);
    }

    @AfterEach
    void openGate() {
        gate.countDown();
    }

    /** Starts a call on its own thread, and returns once it is inside the method, where it stays until the gate opens. */
    <T> CompletableFuture<T> held(Supplier<T> call) {
        CountDownLatch inside = new CountDownLatch(1);
        runs.doing(() -> {
            inside.countDown();
            gate.await();
            return null;
        });
        CompletableFuture<T> result = elsewhere(call);
        Awaitility.await().until(() -> inside.getCount() == 0);
        runs.doing(() -> null);
        return result;
    }

    static <T> T as(String user, Supplier<T> call) {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken(user, "", "ROLE_USER"));
        try {
            return call.get();
        } finally {
            SecurityContextHolder.clearContext();
        }
    }

    static <T> CompletableFuture<T> elsewhere(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, task -> new Thread(task).start());
    }

    static AbstractThrowableAssert<?, ?> assertRefused(String code, ThrowingCallable call) {
        return assertThatThrownBy(call)
                .isInstanceOf(IdempotentException.class)
                .matches(refusal -> ((IdempotentException) refusal).code().equals(code), "has the code " + code);
    }
}
