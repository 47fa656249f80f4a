package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.Observer;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.RecordStore;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** An application in this JVM that takes payments. Each run gives a receipt of its own, so a replay proves one run. */
final class Instance implements AutoCloseable {

    /** Long enough for a starved machine, and short enough to wait for. */
    static final Duration TIMEOUT = Duration.ofSeconds(2);

    static final String PAYLOAD = "card-4111";
    static final IdempotentOptions PAY = IdempotentOptions.named("pay");

    final App app;
    final Payments payments;
    final Engine engine;
    final AtomicInteger outages = new AtomicInteger();
    final AtomicInteger lostLeases = new AtomicInteger();

    Instance(App.Builder application) {
        Observer observer = new Observer() {
            @Override
            public void outageStarted(String reason) {
                outages.incrementAndGet();
            }

            @Override
            public void leaseLost(String operation, Digest key) {
                lostLeases.incrementAndGet();
            }
        };
        app = application.bean("news", observer).start();
        payments = app.bean(Payments.class);
        engine = app.bean(Engine.class);
    }

    static App.Builder application(Class<?>... more) {
        return App.of(Stream.concat(Stream.of(Payments.class), Stream.of(more)).toArray(Class<?>[]::new))
                .property("idempotent.redis.timeout", TIMEOUT)
                .property("logging.level.dev.forge.idempotent.store", "INFO");
    }

    /** For tests in which no command goes unanswered. */
    static App.Builder patient(Class<?>... more) {
        return application(more).property("idempotent.redis.timeout", "10s");
    }

    static App.Builder patient(boolean withFactory) {
        return withFactory ? patient() : patient().withoutConnectionFactory();
    }

    static String newKey() {
        return UUID.randomUUID().toString();
    }

    static String receipt() {
        return PAYLOAD + " " + newKey();
    }

    static void assertUnavailable(ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(IdempotentException.StoreUnavailable.class);
    }

    String pay(String key) {
        return payments.pay(key, Instance::receipt);
    }

    String payOrFail(String key) {
        return payments.payOrFail(key, Instance::receipt);
    }

    /** The receipts of so many new payments, by their keys. Redis has confirmed each. */
    Map<String, String> payMany(int count) {
        return Stream.generate(Instance::newKey).limit(count).collect(toMap(key -> key, this::payOrFail));
    }

    void assertReplayed(Map<String, String> receipts) {
        receipts.forEach((key, receipt) -> assertThat(pay(key)).isEqualTo(receipt));
    }

    /** Retries all at once under {@code FAIL}, as clients do, and each until Redis is there. */
    void assertReplayedOnceAvailable(Map<String, String> receipts) {
        Map<String, CompletableFuture<String>> answers = new HashMap<>();
        receipts.keySet()
                .forEach(key -> answers.put(
                        key,
                        CompletableFuture.supplyAsync(
                                () -> eventually()
                                        .ignoreExceptionsInstanceOf(IdempotentException.class)
                                        .until(() -> payOrFail(key), Objects::nonNull),
                                task -> new Thread(task).start())));
        assertThat(answers.keySet())
                .as("payments that ran twice")
                .filteredOn(key -> !answers.get(key).join().equals(receipts.get(key)))
                .isEmpty();
    }

    /** Pays with work that does this before it gives its receipt. */
    String payAfter(String key, Runnable inside) {
        return payments.pay(key, () -> {
            inside.run();
            return receipt();
        });
    }

    Optional<KeyState> find(String key) {
        return app.bean(IdempotentTemplate.class).find(PAY, key);
    }

    /** Redis itself stops a duplicate. */
    void assertGuarded() {
        String key = newKey();
        assertThat(payOrFail(key)).isEqualTo(payOrFail(key));
        eventually().until(() -> engine.unconfirmed() == 0);
    }

    long epoch() {
        return app.bean(RecordStore.class).epoch();
    }

    void awaitOutage() {
        eventually().until(() -> engine.outage().isPresent());
    }

    void awaitRecovery() {
        RecordStore store = app.bean(RecordStore.class);
        eventually()
                .until(() -> store.trouble().isEmpty()
                        && engine.unconfirmed() == 0
                        && engine.outage().isEmpty());
    }

    /** Pays through an outage, checks what is promised for one, ends it, and returns the receipt. */
    String payThroughOutage(String key, Runnable end) {
        String receipt;
        try {
            receipt = pay(key);
            assertThat(pay(key)).isEqualTo(receipt);
            assertUnavailable(() -> payOrFail(newKey()));
            assertThat(engine.outage()).isPresent();
        } finally {
            end.run();
        }
        awaitRecovery();
        assertThat(payOrFail(key)).isEqualTo(receipt);
        return receipt;
    }

    @Override
    public void close() {
        app.close();
    }
}
