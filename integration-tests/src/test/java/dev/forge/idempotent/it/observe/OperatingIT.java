package dev.forge.idempotent.it.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.TraceContext;
import dev.forge.idempotent.IdempotentEvent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.test.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.handler.TracingObservationHandler.TracingContext;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.context.environment.EnvironmentManager;
import org.springframework.data.redis.core.StringRedisTemplate;

@ExtendWith(OutputCaptureExtension.class)
class OperatingIT {

    private static final String ENDPOINT = "/actuator/idempotent";
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Map<String, Map<String, String>> tagsBySpan = new ConcurrentHashMap<>();

    private static RedisServer redis;
    private static App app;
    private static Http http;
    private static Payments payments;

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        app = App.of(Payments.class)
                .with(Feature.MVC, Feature.TRACING, Feature.REFRESH)
                .redis(redis)
                .property("management.health.redis.enabled", false)
                .bean("spans", new SpanHandler() {
                    @Override
                    public boolean end(TraceContext context, MutableSpan span, Cause cause) {
                        tagsBySpan.put(span.id(), span.tags());
                        return true;
                    }
                })
                .property("management.tracing.sampling.probability", 1)
                .property("idempotent.redis.timeout", "10s")
                .property("management.endpoints.web.exposure.include", "health,prometheus,idempotent")
                .property("management.endpoint.idempotent.access", "unrestricted")
                .property("management.endpoint.health.show-details", "always")
                .property("logging.level.dev.forge.idempotent.duplicates", "info")
                .property("logging.level.dev.forge.idempotent.observe.EventObserver", "error")
                .start();
        http = app.http();
        payments = app.bean(Payments.class);
    }

    @AfterAll
    static void stop() {
        if (app != null) {
            app.close();
            redis.close();
        }
    }

    @Test
    void eachOutcomeIsCountedAndDuplicatesAreLoggedAndPublished(CapturedOutput log) {
        Map<String, Double> before = Map.of(
                "executed", calls("executed"),
                "replayed", calls("replayed"),
                "conflict", calls("conflict"),
                "failed", calls("failed"),
                "key_missing", calls("key_missing"));
        payments.pay("private-order", 1);
        payments.pay("private-order", 1);
        assertThatThrownBy(() -> payments.pay("private-order", 2)).isInstanceOf(IdempotentException.Conflict.class);
        assertThatThrownBy(() -> payments.pay("failing", -1)).hasMessage("negative");
        assertThatThrownBy(() -> payments.pay(null, 1)).isInstanceOf(IdempotentException.KeyMissing.class);

        before.forEach(
                (outcome, count) -> assertThat(calls(outcome)).as(outcome).isEqualTo(count + 1));
        Object digest = lookUp("operation=pay&key=private-order").json("$.digest");
        await().untilAsserted(() -> assertThat(payments.heard(IdempotentEvent.Duplicate.class))
                .filteredOn(event -> event.digest().equals(digest))
                .extracting(event -> event.operation() + " " + event.outcome())
                .containsExactly("pay replayed", "pay conflict"));
        assertThat(log.getAll() + scrape())
                .contains("Duplicate of pay with key " + digest + ": replayed")
                .doesNotContain("private-order", "secret receipt");
        assertThat(http.get(ENDPOINT).send().json("$.operations.pay.conflict")).isEqualTo(1);
    }

    @Test
    void aKeyIsLookedUpWithoutItsResultAndForgotten() {
        String first = payments.pay("a/b, c", 1);
        Http.Response found = lookUp("operation=pay&key=a%2Fb%2C%20c");
        String byDigest = ENDPOINT + "/" + found.json("$.digest");

        assertThat(found.json("$"))
                .asInstanceOf(InstanceOfAssertFactories.MAP)
                .containsAllEntriesOf(Map.of("state", "done", "operationKnown", true, "resultStored", true));
        assertThat(found.text()).doesNotContain("receipt");
        assertThat(http.request("DELETE", byDigest).send().json("$.forgotten")).isEqualTo(true);
        assertThat(http.get(byDigest).send().json("$.state")).isEqualTo("free");
        assertThat(payments.pay("a/b, c", 1)).isNotEqualTo(first);

        payments.refund("A-1", 2);
        assertThat(lookUp("operation=refund&key=A-1&key=2").json("$.state")).isEqualTo("done");
        assertThat(lookUp("operation=refnud&key=A-1").json("$.operationKnown")).isEqualTo(false);
    }

    @Test
    void aRecordThatCannotBeReadIsUnknownAndCanBeForgotten() {
        String digest = "A".repeat(22);
        app.bean(StringRedisTemplate.class).opsForValue().set("idempotent:it:" + digest, "from a later version");
        assertThat(http.get(ENDPOINT + "/" + digest).send().json("$.state")).isEqualTo("unknown");
        assertThat(http.request("DELETE", ENDPOINT + "/" + digest).send().json("$.forgotten"))
                .isEqualTo(true);
    }

    @Test
    void aLookUpThatCannotBeAnsweredIsRefused() {
        for (String wrong : new String[] {"/A-1", "?key=A-1", "?operation=pay&key=%20", "?operation=vote&key=1"}) {
            assertThat(http.get(ENDPOINT + wrong).send().status()).as(wrong).isEqualTo(400);
        }
    }

    @Test
    void theSwitchFollowsTheEndpointAndItsOwnProperty() {
        EnvironmentManager environment = new EnvironmentManager(app.context().getEnvironment());
        environment.setApplicationEventPublisher(app.context());
        String first = payments.pay("switched", 1);

        assertThat(http.post(ENDPOINT).json("{\"enabled\":false}").send().status())
                .isEqualTo(200);
        environment.setProperty("something.else", "1");
        assertThat(payments.pay("switched", 1)).isNotEqualTo(first);
        http.post(ENDPOINT).json("{\"enabled\":true}").send();
        assertThat(payments.pay("switched", 1)).isEqualTo(first);

        environment.setProperty("idempotent.enabled", "false");
        assertThat(payments.pay("switched", 1)).isNotEqualTo(first);
        environment.reset();
        assertThat(payments.pay("switched", 1)).isEqualTo(first);
    }

    @Test
    void theSpanThatBeganACallGetsItsOutcomeWhereverItEnds() {
        CompletableFuture<String> carrier = new CompletableFuture<>();
        Observation caller =
                inSpan(() -> assertThat(payments.ship("traced", carrier)).isNotDone());
        Observation bystander = inSpan(() -> carrier.complete("shipped"));

        assertThat(end(caller))
                .containsEntry("idempotent.operation", "ship")
                .containsEntry("idempotent.outcome", "executed");
        assertThat(end(bystander)).isEmpty();
    }

    @Test
    void aLostLeaseIsCountedAndPublished() {
        CompletableFuture<String> carrier = new CompletableFuture<>();
        CompletableFuture<String> shipped = payments.ship("lost", carrier);
        assertThat(scrape()).contains("idempotent_running 1.0");
        Object digest = lookUp("operation=ship&key=lost").json("$.digest");
        app.bean(StringRedisTemplate.class).delete("idempotent:it:" + digest);
        carrier.complete("shipped");
        shipped.join();

        await().untilAsserted(() -> assertThat(payments.heard(IdempotentEvent.LeaseLost.class))
                .extracting(IdempotentEvent.LeaseLost::digest)
                .containsExactly(digest.toString()));
        await().untilAsserted(() -> assertThat(scrape()).contains("idempotent_leases_lost_total 1.0"));
    }

    @Test
    void anOutageIsReportedEverywhereAndTheApplicationStaysUp() {
        assertThat(health().json("$.components.idempotent.details.degraded")).isEqualTo(false);
        App.awaitCompletions();
        redis.stop();
        try {
            payments.pay("in-outage", 1);
            assertThat(calls("degraded")).isEqualTo(1);
            assertThat(lookUp("operation=pay&key=elsewhere").status()).isEqualTo(503);
            assertThat(health().json("$.status")).isEqualTo("UP");
            assertThat(health().json("$.components.idempotent.details.degraded"))
                    .isEqualTo(true);
            assertThat(scrape()).contains("idempotent_breaker_open 1.0", "idempotent_unconfirmed 1.0");
            await().until(() ->
                    !payments.heard(IdempotentEvent.OutageStarted.class).isEmpty());
        } finally {
            redis.restart();
            await().atMost(PATIENCE)
                    .until(() ->
                            !payments.heard(IdempotentEvent.OutageEnded.class).isEmpty());
        }
        assertThat(payments.heard(IdempotentEvent.OutageEnded.class).get(0).affected())
                .isEqualTo(1);
        await().untilAsserted(() ->
                assertThat(scrape()).contains("idempotent_breaker_open 0.0", "idempotent_unconfirmed 0.0"));
    }

    @Test
    void everyQueryOfTheDashboardAndTheAlertsFindsItsSeries() throws Exception {
        payments.pay("scraped", 1);
        payments.rehearse("scraped");
        payments.rehearse("scraped");
        await().until(() -> scrape().contains("idempotent_dry_run_calls_total"));
        Monitoring.checkQueriesAgainst(scrape());
    }

    @Test
    void theAlertRulesPassTheirTests() throws Exception {
        Monitoring.promtool(Monitoring.FOLDER.resolve("alerts.test.yml"));
    }

    @SuppressWarnings("try") // The scope only needs closing.
    private static Observation inSpan(Runnable call) {
        Observation observation = Observation.start("caller", app.bean(ObservationRegistry.class));
        observation.scoped(call);
        return observation;
    }

    private static Map<String, String> end(Observation observation) {
        TracingContext tracing = observation.getContext().getRequired(TracingContext.class);
        Span span = tracing.getSpan();
        observation.stop();
        return tagsBySpan.get(span.context().spanId());
    }

    private static double calls(String outcome) {
        var counter = app.bean(MeterRegistry.class)
                .find("idempotent.calls")
                .tags("operation", "pay", "outcome", outcome)
                .counter();
        return counter == null ? 0 : counter.count();
    }

    private static Http.Response lookUp(String query) {
        return http.get(ENDPOINT + "?" + query).send();
    }

    private static Http.Response health() {
        return http.get("/actuator/health").send();
    }

    private static String scrape() {
        return http.get("/actuator/prometheus").send().text();
    }
}
