package dev.forge.idempotent.it.upgrade;

import static dev.forge.idempotent.it.upgrade.Golden.golden;
import static dev.forge.idempotent.it.upgrade.Golden.loadRows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.IdempotentEvent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.call.refusal.Reference;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.observe.IdempotentEndpoint;
import dev.forge.idempotent.support.TimeSource;
import dev.forge.idempotent.test.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.SmartLifecycle;
import org.springframework.jdbc.core.JdbcTemplate;
import redis.clients.jedis.Jedis;

/** Today's code on the records, tokens and ledger rows that the releases wrote; see {@link Recorder}. */
class UpgradeIT {

    private static final String OLDEST = Recorder.RELEASES.get(0);

    @Test
    void rowOutlivesAStoreInMemory() {
        try (App app = App.of(Bank.Service.class)
                .database(Database.H2)
                .bean("runs", new Bank.Runs())
                .property("spring.application.name", "bank")
                .property("idempotent.store", "memory")
                .start()) {
            Sample.Attempt retry = new Sample.Attempt(app, Map.of());
            for (String release : Recorder.RELEASES) {
                Map<String, Map<String, String>> golden = golden(release, Feature.WEBFLUX);
                loadRows(golden.get("row"), Long.MAX_VALUE, app.bean(JdbcTemplate.class));
                // The store remembers an answer, so each release has a sample of its own.
                String name = release.equals(OLDEST) ? "ledger-principal" : "ledger-business";

                assertThat(Sample.named(name).send(retry, Recorder.AMOUNT))
                        .isEqualTo(golden.get("answer").get(name));
            }
        }
    }

    @Nested
    class OnMvc extends Upgraded {

        OnMvc() {
            super(Feature.MVC);
        }

        @Test
        void messagesAreNotHandledAgain() {
            Queue<String> outcomes = new ConcurrentLinkedQueue<>();
            app.context().addApplicationListener(event -> {
                if (event instanceof IdempotentEvent.Duplicate met
                        && met.operation().contains("Listeners")) {
                    outcomes.add(met.outcome());
                }
            });
            for (String release : Recorder.RELEASES) {
                load(release);
                Recorder.sendMessages(app);
                assertThat(runs).containsExactlyInAnyOrder("after rabbit", "after kafka");
            }

            RedisAdmin.eventually().until(() -> outcomes.size() >= 2 * Recorder.RELEASES.size());
            assertThat(outcomes).containsOnly("replayed");
        }
    }

    @Nested
    class OnWebFlux extends Upgraded {

        OnWebFlux() {
            super(Feature.WEBFLUX);
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Upgraded {

        private static final Duration OVERLAP = Duration.ofHours(2);

        /** The keys that probe the server begin with underscores. */
        private static final Pattern KEY_OF_A_CALL = Pattern.compile("idempotent:bank:(?!_{8})[\\w-]{22}");

        private final Feature stack;
        private Map<String, Map<String, String>> golden;
        private volatile Instant now;
        private final TimeSource time = () -> ((InstantSource) () -> now).withZone(ZoneOffset.UTC);
        private int otherAmount = Recorder.AMOUNT;
        private RedisServer redis;
        private TcpProxy link;
        private Sample.Attempt retry;
        App app;
        Queue<String> runs;

        Upgraded(Feature stack) {
            this.stack = stack;
        }

        @BeforeAll
        void start() {
            golden = golden(OLDEST, stack);
            now = recorded();
            redis = RedisServer.start();
            link = new TcpProxy(redis.port());
            app = Recorder.bank(stack)
                    .properties(link.redisProperties())
                    // The records are loaded while it runs, with none of the scripts that a real instance would leave.
                    .property("idempotent.upgrade.enabled", true)
                    .property("idempotent.upgrade.overlap", OVERLAP)
                    .with(Feature.ACTUATOR)
                    .property("management.endpoints.web.exposure.include", "idempotent")
                    .property("management.endpoint.idempotent.access", "unrestricted")
                    .bean("time", time)
                    .start();
            runs = app.bean(Bank.Runs.class).all;
            // Its polls would count among the keys that a call sends.
            app.context()
                    .getBean("forgeIdempotencySharedSwitch", SmartLifecycle.class)
                    .stop();
        }

        @AfterAll
        void stop() {
            app.close();
            link.close();
            redis.close();
        }

        void load(String release) {
            forgetRecords();
            golden = golden(release, stack);
            retry = new Sample.Attempt(app, golden.get("token"));
            // The window stays open for both, since the releases were recorded at nearly one time.
            now = recorded();
            runs.clear();
            loadRecords();
            loadRows(golden.get("row"), now.plus(Duration.ofDays(30)).toEpochMilli(), jdbc());
        }

        private void loadRecords() {
            Golden.loadRecords(golden.get("redis"), redis);
        }

        Stream<Arguments> samples() {
            return Recorder.RELEASES.stream()
                    .flatMap(
                            release -> Sample.of(release, stack).stream().map(sample -> Arguments.of(release, sample)));
        }

        Stream<Arguments> samplesWithARow() {
            return samples().filter(each -> each.get()[1].toString().startsWith("ledger"));
        }

        @ParameterizedTest
        @MethodSource("samples")
        void recordStillAnswersItsDuplicateAndNoOtherRequest(String release, Sample sample) {
            load(release);
            jdbc().update("delete from idempotent_ledger");
            assertStillAnswers(release, sample);
        }

        @ParameterizedTest
        @MethodSource("samplesWithARow")
        void rowStillAnswersLongAfterRedisHasForgotten(String release, Sample sample) {
            load(release);
            now = now.plus(Duration.ofDays(29));
            forgetRecords();

            assertStillAnswers(release, sample);

            assertThat(jdbc().queryForList("select id from idempotent_ledger", String.class))
                    .containsExactlyInAnyOrderElementsOf(golden.get("row").keySet());
        }

        @Test
        void serviceWithNoNameFindsItsRecords() {
            try (App nameless = Recorder.bankWithNoName().redis(redis).start()) {
                for (String release : Recorder.RELEASES) {
                    load(release);

                    assertThat(Sample.named("template").send(new Sample.Attempt(nameless, Map.of()), Recorder.AMOUNT))
                            .isEqualTo(golden.get("answer").get("nameless"));
                }
            }
        }

        private void assertStillAnswers(String release, Sample sample) {
            if (sample.onOther() != null) {
                assertThat(sample.send(retry, Recorder.AMOUNT + 1)).isEqualTo(sample.onOther());
            }
            String first =
                    sample.refusal(release, stack).orElse(golden.get("answer").get(sample.name()));
            assertThat(List.of(sample.send(retry, Recorder.AMOUNT), sample.send(retry, Recorder.AMOUNT)))
                    .containsOnly(first);
            assertThat(runs).isEmpty();
            if (sample.name().startsWith("derived")) {
                // The instance remembers its own calls, so no two have the same amount.
                assertThat(sample.send(retry, ++otherAmount)).isNotEqualTo(first);
                assertThat(runs).hasSize(1);
            }
        }

        @Test
        void unspentTokenIsSpentOnce() {
            for (String release : Recorder.RELEASES) {
                for (String token : List.of("unspent", "unspent-odd-tenant")) {
                    load(release);
                    Http.Request checkout = Sample.checkout(retry, token).json("{}");

                    assertThat(checkout.send().text()).isEqualTo(checkout.send().text());
                    assertThat(runs).containsExactly("checkout");
                }
            }
        }

        @Test
        void formerKeyIsAskedForBeforeAnyReply() {
            load(OLDEST);
            firstCall("/orders").send();
            Set<String> sent = keysSentFromNowOn();
            redis.pause();
            CompletableFuture<Http.Response> response = firstCall("/orders").sendAsync();
            try {
                // For less than the application waits for a reply.
                await().atMost(Duration.ofSeconds(30)).until(() -> sent.size() == 2);
            } finally {
                redis.resume();
            }
            assertThat(response.join().status()).isEqualTo(200);
        }

        @Test
        void extraReadsEndByThemselves() {
            load(OLDEST);
            Instant overlapEnds = now.plus(OVERLAP);
            now = overlapEnds.plus(Duration.ofMinutes(9));
            int whileRecordsCanRemain = keysOfAFirstCall();
            now = overlapEnds.plus(Duration.ofMinutes(12));
            assertThat(keysOfAFirstCall()).isEqualTo(whileRecordsCanRemain - 1);
        }

        @Test
        void callWritesItsOwnRowAlone() {
            load(OLDEST);
            assertThat(rowsOfAFirstCall()).isOne();
        }

        @Test
        void releaseThatWasRolledBackForDaysLooksForOldRecordsAgain() {
            load(OLDEST);
            SmartLifecycle window = app.context().getBean("forgeIdempotencyUpgradeWindow", SmartLifecycle.class);
            assertThat(keysOfAFirstCall()).isEqualTo(2);
            try (Jedis jedis = connect()) {
                window.stop();
                // No instance renews the marker during the rollback, so it runs out.
                assertThat(jedis.ttl(markerKey())).isBetween(1L, 120L);
                jedis.del(markerKey());
                now = now.plus(Duration.ofDays(3));
                try (App deployed =
                        Recorder.bank(stack).redis(redis).bean("time", time).start()) {
                    Sample.Attempt again = new Sample.Attempt(deployed, golden.get("token"));
                    Sample.OF_BOTH_STACKS.stream()
                            .filter(sample -> sample.name().startsWith("client"))
                            .forEach(sample -> assertThat(sample.send(again, Recorder.AMOUNT))
                                    .isEqualTo(golden.get("answer").get(sample.name())));
                    assertThat(deployed.bean(Bank.Runs.class).all).isEmpty();
                } finally {
                    jedis.del(markerKey());
                    window.start();
                }
            }
        }

        private String markerKey() {
            return "idempotent:bank:" + app.bean(KeyFactory.class).digest("format", 3, null);
        }

        @Test
        void operatorFindsTheRecordOfAMethodThatTakesTheFrameworksParameter() {
            load(OLDEST);
            String operation = Bank.Service.class.getName() + ".withPrincipal(" + Bank.Order.class.getName()
                    + ",java.security.Principal)";
            IdempotentEndpoint endpoint = app.bean(IdempotentEndpoint.class);
            Map<String, Object> found = endpoint.read(operation, "service-principal", null, null, null)
                    .getBody();
            assertThat(found).containsEntry("state", "done");
            assertThat(endpoint.forget((String) found.get("digest"), null).getBody())
                    .containsEntry("forgotten", true);
            assertThat(endpoint.read(operation, "service-principal", null, null, null)
                            .getBody())
                    .containsEntry("state", "free");
        }

        @Test
        void oneDeleteFreesAFormerKeyAndTodaysToo() {
            load(OLDEST);
            Sample sample = Sample.named("client");
            // In a rolling deploy, both releases can have run the call.
            forgetRecords();
            sample.send(retry, Recorder.AMOUNT);
            loadRecords();
            Http.Response refused = app.http()
                    .post("/orders")
                    .header("X-User-Id", "ann")
                    .header("Idempotency-Key", "plain")
                    .json("{}")
                    .send();
            String reference = (String) refused.json("$.reference");
            assertThat(Reference.parse(reference).orElseThrow().keys()).hasSizeGreaterThan(1);

            app.bean(IdempotentEndpoint.class).forget(reference, null);

            sample.send(retry, Recorder.AMOUNT);
            assertThat(runs).hasSize(2);
            // The instance would remember this run, and answer the other tests from it.
            App.awaitCompletions();
            app.bean(IdempotentEndpoint.class).forget(reference, null);
        }

        @Test
        void referenceOfARefusalByAFormerRowDeletesThatRow() {
            load(OLDEST);
            forgetRecords();
            Bank.Service service = app.bean(Bank.Service.class);
            Bank.Order other = Bank.Order.of("ledger-principal", Recorder.AMOUNT + 1);
            String reference = catchThrowableOfType(
                            IdempotentException.Conflict.class, () -> service.bookedWithPrincipal(other, null))
                    .reference();

            assertThat(app.bean(IdempotentEndpoint.class)
                            .forget(reference, true)
                            .getBody())
                    .containsEntry("ledgerRowDeleted", true);

            service.bookedWithPrincipal(other, null);
            assertThat(runs).hasSize(1);
            App.awaitCompletions();
            app.bean(IdempotentEndpoint.class).forget(reference, null);
        }

        private int keysOfAFirstCall() {
            Set<String> sent = keysSentFromNowOn();
            assertThat(firstCall("/orders").send().status()).isEqualTo(200);
            return sent.size();
        }

        @SuppressWarnings("FutureReturnValueIgnored") // It only listens, so nothing is cut.
        private Set<String> keysSentFromNowOn() {
            App.awaitCompletions();
            Set<String> keys = ConcurrentHashMap.newKeySet();
            link.cutBeforeReply(
                    request -> {
                        KEY_OF_A_CALL.matcher(request).results().forEach(key -> keys.add(key.group()));
                        return false;
                    },
                    false);
            return keys;
        }

        private int rowsOfAFirstCall() {
            jdbc().update("delete from idempotent_ledger");
            assertThat(firstCall("/booked").send().status()).isEqualTo(200);
            return jdbc().queryForObject("select count(*) from idempotent_ledger", Integer.class);
        }

        private Http.Request firstCall(String path) {
            return app.http()
                    .post(path)
                    .header("TenantCode", "acme")
                    .header("Idempotency-Key", UUID.randomUUID().toString())
                    .json("{}");
        }

        private void forgetRecords() {
            App.awaitCompletions();
            try (Jedis jedis = connect()) {
                jedis.eval(
                        "for _, key in ipairs(redis.call('KEYS', '*')) do if key ~= ARGV[1] then redis.call('DEL', key) end end",
                        0,
                        markerKey());
            }
        }

        private Jedis connect() {
            return new Jedis(redis.host(), redis.port(), 60_000);
        }

        private Instant recorded() {
            return Instant.parse(golden.get("time").get("now"));
        }

        private JdbcTemplate jdbc() {
            return app.bean(JdbcTemplate.class);
        }
    }
}
