package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.test.RedisServer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** One application for all tests of a class, with a Redis of its own. Its destinations are named {@code ${q}-name}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class BrokerTest<B extends Broker> {

    final Probe probe = new Probe();
    final B broker;
    final String prefix = Probe.unique();
    private final List<String> names;
    private final Class<?>[] listeners;
    RedisServer redis;
    App app;
    String text;

    BrokerTest(B broker, List<String> names, Class<?>... listeners) {
        this.broker = broker;
        this.names = names;
        this.listeners = listeners;
    }

    @BeforeAll
    void start() {
        redis = RedisServer.start();
        names.forEach(name -> broker.create(queue(name)));
        app = application(listeners).bean("probe", probe).start();
    }

    @AfterAll
    void stop() throws Exception {
        if (app != null) {
            app.close();
        }
        redis.close();
        if (broker instanceof AutoCloseable own) {
            own.close();
        }
    }

    @BeforeEach
    void newMessage() {
        text = message();
    }

    App.Builder application(Class<?>... sources) {
        return broker.application(Stream.concat(Stream.of(sources), Stream.of(Elsewhere.class, Probe.Watching.class))
                        .toArray(Class<?>[]::new))
                .redis(redis)
                .property("q", prefix)
                .property("suffix", "")
                .property("hold", "300ms")
                .property("idempotent.on-unavailable", "fail")
                .property("idempotent.redis.timeout", "10s");
    }

    static String message() {
        return Probe.unique() + ":10";
    }

    String queue(String name) {
        return prefix + "-" + name;
    }

    void send(String name, String... texts) {
        for (String each : texts) {
            broker.send(queue(name), each);
        }
    }

    /** Sends messages while a first attempt at {@link #text} runs elsewhere, and fails that after so many deliveries. */
    void sendWhileBusy(String name, int deliveries, String... texts) {
        try (Elsewhere.Attempt first = Elsewhere.begin(app, text)) {
            send(name, texts);
            probe.awaitDeliveries(text, deliveries);
            assertThat(first.ended()).isNotDone();
            assertThat(probe.runs(text)).as("runs").isZero();
        }
    }

    void awaitDrained(String name) {
        Probe.soon().until(() -> broker.isDrained(app, queue(name)));
    }

    /** Waits until the destination is empty, and checks that the message ran so often and did not die. */
    void assertConsumed(String name, String message, int runs) {
        probe.awaitRuns(message, runs);
        awaitDrained(name);
        assertThat(probe.runs(message)).as("runs").isEqualTo(runs);
        assertThat(probe.deadLetters(message)).as("dead letters").isZero();
    }

    /** Sends messages while nothing consumes, so that they arrive together. */
    void sendTogether(String name, String... texts) {
        broker.container(app, queue(name)).stop();
        send(name, texts);
        broker.container(app, queue(name)).start();
    }

    void assertRefusedAtStart(App.Builder application, String remedy) {
        assertThatThrownBy(() -> application.bean("probe", probe).start().close())
                .rootCause()
                .hasMessageContaining("@Idempotent cannot work on")
                .hasMessageContaining(remedy);
    }
}
