package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.AppProcess;
import dev.forge.idempotent.test.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.Lifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/**
 * What holds on every broker. The listeners read {@code ${q}-id} with no key, and {@code ${q}-key} with the keys of
 * {@link Elsewhere}, where they hold a message for {@code ${hold}}.
 */
abstract class ListenerContract<B extends Broker> extends BrokerTest<B> {

    private static final Duration OUTAGE = Duration.ofSeconds(Long.getLong("idempotent.test.outage-seconds", 2));

    private final Class<?> byId;
    private final Class<?> byKey;
    private final Class<?> pipeline;

    /** {@code pipeline} has the listeners of the {@link Pipeline}. */
    ListenerContract(B broker, Class<?> byId, Class<?> byKey, Class<?> pipeline) {
        super(broker, List.of("id", "key", "order", "part"), byId, byKey, pipeline, Pipeline.class);
        this.pipeline = pipeline;
        this.byId = byId;
        this.byKey = byKey;
    }

    /** Calls the listener of {@code ${q}-key} as other code would. */
    abstract void callDirectly(String message);

    static boolean isBoot4() {
        return SpringBootVersion.getVersion().startsWith("4");
    }

    @Test
    void pipelineDoesTheSameWorkAsWithoutTheStarter() {
        String own = Probe.unique();
        Stream.of("-order", "-part").forEach(name -> broker.create(own + name));
        try (App unused = Pipeline.withoutStarter(application(pipeline, Pipeline.class))
                .property("q", own)
                .bean("probe", probe)
                .start()) {
            Pipeline.assertSameWork(probe, order -> broker.send(own + "-order", order), order -> send("order", order));
        }
    }

    @Test
    void redeliveryRunsOnce() {
        probe.loseAcknowledgement(text);
        send("id", text);
        probe.awaitDeliveries(text, 2);
        assertConsumed("id", text, 1);
    }

    @Test
    void resendRunsOnce() {
        send("key", text, text, text);
        probe.awaitDeliveries(text, 3);
        assertConsumed("key", text, 1);
    }

    @Test
    void equalPayloadsWithTheirOwnIdsBothRun() {
        send("id", text, text);
        assertConsumed("id", text, 2);
    }

    @Test
    void listenerThatThrowsGetsTheMessageAgain() {
        probe.failOnce(text);
        send("key", text);
        assertConsumed("key", text, 2);
    }

    @Test
    void eachGroupGetsTheEvent() {
        String own = Probe.unique();
        broker.create(own + "-id");
        App.Builder groups = application(byId).property("q", own).bean("probe", probe);
        broker.publish(own + "-id", "-audit", text);
        try (App first = groups.start();
                App second = groups.property("suffix", "-audit").start()) {
            probe.awaitRuns(text, 2);
            assertThat(List.of(first, second)).allMatch(each -> each.context().isRunning());
        }
    }

    @Test
    void messageOutlastsAFirstAttemptThatFails() {
        sendWhileBusy("key", 3, text);
        assertConsumed("key", text, 1);
    }

    @Test
    void messageIsSkippedOnceTheFirstAttemptSucceeds() {
        try (Elsewhere.Attempt first = Elsewhere.begin(app, text)) {
            send("key", text);
            probe.awaitDeliveries(text, 1);
            first.succeed();
        }
        assertConsumed("key", text, 0);
    }

    @Test
    void nestedCallThatIsRunningElsewhereBringsTheMessageBack() {
        String inner = message();
        try (Elsewhere.Attempt first = Elsewhere.begin(app, inner)) {
            probe.nextRun(text, () -> app.bean(Elsewhere.class).pay(inner, () -> probe.run(inner)));
            send("key", text);
            assertConsumed("key", text, 2);
            assertThat(first.ended()).isNotDone();
        }
    }

    @Test
    void equalCallsOfABareServiceBelongEachToTheirMessage() {
        String other = message();
        String credit = message();
        Runnable add = () -> app.bean(Elsewhere.class).add(credit, () -> probe.run(credit));
        probe.nextRun(text, () -> {
            add.run();
            probe.nextRun(text, add);
            throw new IllegalStateException("The test fails after the credit");
        });
        probe.nextRun(other, add);
        send("id", text, other);
        assertConsumed("id", text, 2);
        assertConsumed("id", other, 1);
        assertThat(probe.runs(credit)).isEqualTo(2);
    }

    @Test
    void faultOfTheSetUpHoldsTheMessageUntilItIsPutRight() {
        probe.nextRun(text, () -> app.bean(Elsewhere.class).add(Thread.currentThread(), () -> {}));
        send("key", text);
        assertConsumed("key", text, 2);
    }

    @Test
    void conflictTakesTheDeadLetterPathOnce() {
        send("key", text);
        probe.awaitRuns(text, 1);
        assertDiesWithoutRunning(text + "0");
    }

    @Test
    void missingKeyTakesTheDeadLetterPathOnce() {
        assertDiesWithoutRunning(":" + Probe.unique());
    }

    @Test
    void unknownOutcomeTakesTheDeadLetterPathOnce() {
        assertThatThrownBy(() -> app.bean(Elsewhere.class).pay(text, () -> {
                    throw new CancellationException();
                }))
                .isInstanceOf(CancellationException.class);
        assertDiesWithoutRunning(text);
    }

    private void assertDiesWithoutRunning(String bad) {
        String next = message();
        send("key", bad, next);
        assertConsumed("key", next, 1);
        probe.awaitDeadLetter(bad);
        assertThat(probe.runs(bad)).isZero();
    }

    @Test
    void directCallIsAPlainCall() {
        callDirectly(text);
        assertThatThrownBy(() -> callDirectly(text)).isInstanceOf(IdempotentException.Duplicate.class);

        String outer = message();
        CompletableFuture<Throwable> refusal = new CompletableFuture<>();
        probe.nextRun(outer, () -> refusal.complete(catchThrowable(() -> callDirectly(text))));
        send("key", outer);
        assertConsumed("key", outer, 1);
        assertThat(refusal.join()).isInstanceOf(IdempotentException.Duplicate.class);
    }

    @Test
    void outageSkipsNothingAndDoesNotSpin() {
        String own = Probe.unique();
        try (RedisServer failing = RedisServer.start();
                App consumer = alone(own)
                        .redis(failing)
                        .property("idempotent.redis.timeout", "1s")
                        .property("hold", "")
                        .bean("probe", probe)
                        .start()) {
            failing.stop();
            broker.send(own + "-key", text);
            probe.awaitDeliveries(text, 1);
            await().during(OUTAGE).atMost(OUTAGE.plusSeconds(30)).until(() -> probe.runs(text) == 0);
            assertThat((long) probe.deliveries(text)).isLessThanOrEqualTo(2 + OUTAGE.toSeconds() / 5);
            failing.restart();
            probe.awaitRuns(text, 1);
            Probe.soon().until(() -> broker.isDrained(consumer, own + "-key"));
            assertThat(probe.deadLetters(text)).isZero();
        }
    }

    @Test
    void stoppingTheContainerEndsAWait() {
        String own = Probe.unique();
        App.Builder patient = alone(own).property("hold", "1h").bean("probe", probe);
        try (Elsewhere.Attempt first = Elsewhere.begin(app, text);
                App consumer = patient.start()) {
            broker.send(own + "-key", text);
            Engine engine = consumer.bean(Engine.class);
            Probe.soon().until(() -> engine.waiting() == 1);
            Lifecycle container = broker.container(consumer, own + "-key");
            container.stop();
            await().atMost(Duration.ofSeconds(10)).until(() -> engine.waiting() == 0);
            assertThat(first.ended()).isNotDone();
        }
        try (App next = patient.start()) {
            probe.awaitRuns(text, 1);
            Probe.soon().until(() -> broker.isDrained(next, own + "-key"));
        }
    }

    @Test
    @EnabledIf("isBoot4")
    void anotherConsumerFinishesTheMessageOfOneThatWasKilled() {
        String own = Probe.unique();
        App.Builder doomed = alone(own, Hanging.class).property("text", text).property("idempotent.lease", "2s");
        broker.send(own + "-key", text);
        try (AppProcess victim = doomed.spawn()) {
            Probe.soon().until(() -> victim.log().contains(Hanging.BUSY));
            victim.kill();
        }
        try (App next = alone(own).property("hold", "").bean("probe", probe).start()) {
            probe.awaitRuns(text, 1);
            Probe.soon().until(() -> broker.isDrained(next, own + "-key"));
            assertThat(probe.deadLetters(text)).isZero();
        }
    }

    /** Creates a lazy listener of {@code ${q}-key} in an application that is running, and sends it a duplicate. */
    void assertGuardedOnceCreated(App.Builder application, Class<?> lazy) {
        String own = Probe.unique();
        String queue = own + "-key";
        broker.create(queue);
        try (App late = application.property("q", own).bean("probe", probe).start()) {
            assertThat(broker.container(late, queue)).isNull();
            late.bean(lazy);
            String conflict = text + "0";
            Stream.of(text, text, conflict).forEach(each -> broker.send(queue, each));
            probe.awaitDeadLetter(conflict);
            assertThat(probe.runs(text)).isOne();
            assertThat(probe.deadLetters(text)).isZero();
        }
    }

    App.Builder alone(String own, Class<?>... more) {
        broker.create(own + "-key");
        return application(Stream.concat(Stream.of(byKey), Stream.of(more)).toArray(Class<?>[]::new))
                .property("q", own);
    }

    static class Hanging {

        static final String BUSY = "In the middle of the message";

        @Bean
        static Probe probe(Environment environment) {
            Probe probe = new Probe();
            probe.nextRun(environment.getRequiredProperty("text"), () -> {
                System.out.println(BUSY);
                new CompletableFuture<Void>().join();
            });
            return probe;
        }
    }
}
