package dev.forge.idempotent.it.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.it.observe.Till.Order;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.test.RedisServer;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import java.net.URLEncoder;
import java.security.Principal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.SmartLifecycle;
import org.springframework.data.redis.core.StringRedisTemplate;

/** An operator's work on two instances of one service: a dry run, support tickets, and the switch for both. */
@ExtendWith(OutputCaptureExtension.class)
class RolloutIT {

    private static final String ENDPOINT = "/actuator/idempotent";
    private static final String ORDER = Till.class.getName() + ".order(java.lang.String," + Order.class.getName() + ")";
    private static final AtomicInteger RUNS = new AtomicInteger();

    private static RedisServer redis;
    private static App.Builder service;
    private static App one;
    private static App two;

    private final String id = UUID.randomUUID().toString();
    private final int before = RUNS.get();

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        service = App.of(Till.class, Login.class)
                .with(Feature.MVC, Feature.ACTUATOR)
                .database(Database.H2)
                .redis(redis)
                .bean("runs", RUNS)
                .property("server.shutdown", "immediate")
                .property("idempotent.redis.timeout", "10s")
                .property("idempotent.ledger.initialize-schema", "always")
                .property("management.health.redis.enabled", false)
                .property("management.endpoints.web.exposure.include", "health,idempotent")
                .property("management.endpoint.idempotent.access", "unrestricted")
                .property("management.endpoint.health.show-details", "always");
        one = service.start();
        two = service.start();
    }

    @AfterAll
    static void stop() {
        one.close();
        two.close();
        redis.close();
    }

    /** The levels belong to the JVM, and an application that a test starts can reset them. */
    @BeforeEach
    void raiseLogLevels() {
        LoggingSystem logging = one.bean(LoggingSystem.class);
        logging.setLogLevel("dev.forge.idempotent.duplicates", LogLevel.INFO);
        logging.setLogLevel("dev.forge.idempotent.keys", LogLevel.DEBUG);
    }

    @AfterEach
    void takeBack() {
        if (summary(one).text().contains("everywhere")) {
            everywhere("'reset': true");
        }
    }

    @Test
    void dryRunRunsEveryCallCountsItApartAndNeedsNoWarmUp(CapturedOutput log) {
        everywhere("'dryRun': true");
        assertThat(run(order(one, 1).header("Idempotency-Key", id))).isOne();
        App.awaitCompletions();
        String digest = (String) lookUp("operation=" + encoded(ORDER) + "&key=" + id + "&header=X-User-Id:ann")
                .json("$.digest");
        for (int age : new int[] {2, 30, 90}) {
            one.bean(StringRedisTemplate.class)
                    .expire("idempotent:it:" + digest, Duration.ofMinutes(10).minusSeconds(age));
            long counted = wouldHave(two, ORDER, "replayed").size();
            assertThat(order(two, 1).header("Idempotency-Key", id).send().header("Idempotent-Replayed"))
                    .isNull();
            await().until(() -> wouldHave(two, ORDER, "replayed").size() > counted);
        }
        assertThat(run(order(two, 2).header("Idempotency-Key", id))).isEqualTo(5);

        assertThat(wouldHave(two, ORDER, "replayed")).isEqualTo(Map.of("under_10s", 1, "under_1m", 1, "longer", 1));
        await().untilAsserted(
                        () -> assertThat(wouldHave(two, ORDER, "conflict")).isEqualTo(Map.of("longer", 1)));
        assertThat(log)
                .contains("Dry run of " + ORDER + " with key " + digest
                        + ": would be conflict (the arguments differed), route POST /shops/{}/orders");

        everywhere("'reset': true");
        assertThat(run(order(two, 1).header("Idempotency-Key", id))).isOne();
    }

    @Test
    void dryRunLetsThroughWhatHasNoKeyOrNoGoodToken() {
        everywhere("'dryRun': true");
        Http.Request spent = two.http().post("/checkout").header(IdempotentTokenService.HEADER, token());

        assertThat(Stream.of(
                                two.http().post("/keyed"),
                                two.http().post("/keyed").header("Idempotency-Key", "k".repeat(300)),
                                two.http().post("/checkout"),
                                two.http().post("/checkout").header(IdempotentTokenService.HEADER, "guessed"),
                                spent,
                                spent)
                        .map(this::run))
                .containsExactly(1, 2, 3, 4, 5, 6);
        assertThat(List.of(
                        till(two).broken("x"), till(two).broken("xy"), till(two).book(null)))
                .containsExactly(before + 7, before + 8, before + 9);
        assertThat(till(two).forward(null)).isNotEqualTo(till(two).forward(null));
        two.bean(IdempotentTokenService.class).consume("guessed");

        assertThat(wouldHave(two, "keyed", "key_missing")).isEqualTo(Map.of("unknown", 1));
        assertThat(wouldHave(two, "checkout", "token_invalid")).isEqualTo(Map.of("unknown", 1));
        assertThat(wouldHave(two, "broken", "key_invalid")).isEqualTo(Map.of("unknown", 2));
        assertThat(summary(two).json("$.operations.broken")).isEqualTo(Map.of("unguarded", 1));
    }

    @Test
    void dryRunWaitsForNobodyAndSendsTheUsualKeysOn() {
        everywhere("'dryRun': true");
        assertThat(till(one)
                        .around(
                                id,
                                () -> CompletableFuture.supplyAsync(
                                                () -> till(two).around(id, () -> "second"))
                                        .join()))
                .isEqualTo("second");
        assertThat(wouldHave(two, "around", "in_progress")).isEqualTo(Map.of("under_1s", 1));

        String sent = till(one).forward(id);
        assertThat(till(two).forward(id)).isEqualTo(sent);
        everywhere("'reset': true");
        App.awaitCompletions();
        one.bean(IdempotentTemplate.class).forget(IdempotentOptions.named("forward"), id);
        assertThat(till(one).forward(id)).isEqualTo(sent);
    }

    @Test
    void dryRunWritesTheLedgerAndIsNotStoppedByIt() {
        everywhere("'dryRun': true");
        int first = till(one).book(id);
        App.awaitCompletions();
        one.bean(IdempotentTemplate.class).forget(IdempotentOptions.named("book"), id);
        assertThat(till(two).book(id)).isEqualTo(first + 1);
        assertThat(wouldHave(two, "book", "replayed")).hasSize(1);

        everywhere("'reset': true");
        assertThat(till(two).book(id)).isEqualTo(first);
    }

    @Test
    void methodsOwnSettingsOutrankTheSwitchAlsoInsideADryRun() {
        assertThat(till(one).trial(id)).isNotEqualTo(till(two).trial(id));

        everywhere("'dryRun': true");
        till(one).around(id, () -> till(one).strict(id));
        App.awaitCompletions();
        assertThatThrownBy(() -> till(two).around(id + "-other", () -> till(two).strict(id)))
                .isInstanceOf(IdempotentException.Duplicate.class);

        everywhere("'enabled': false");
        assertThatThrownBy(() -> till(two).strict(id)).isInstanceOf(IdempotentException.Duplicate.class);
    }

    @Test
    void referenceExplainsARefusalOnAnyInstanceAndFreesBothOfItsKeys(CapturedOutput log) {
        Instant began = Instant.now();
        run(order(one, 1));
        App.awaitCompletions();
        Instant ended = Instant.now();
        String reference = (String) order(one, 1).send().json("$.reference");

        Http.Response found = two.http().get(ENDPOINT + "/" + reference).send();
        assertThat(found.json("$"))
                .asInstanceOf(InstanceOfAssertFactories.MAP)
                .containsAllEntriesOf(Map.of(
                        "operation",
                        ORDER,
                        "kind",
                        "derived",
                        "state",
                        "done",
                        "refusedAs",
                        "duplicate",
                        "resultStored",
                        false));
        Instant endedAt = Instant.parse((String) found.json("$.endedAt"));
        assertThat(endedAt).isBetween(began.minusSeconds(1), ended.plus(Duration.between(began, Instant.now())));
        assertThat(found.json("$.expiresAt"))
                .isEqualTo(endedAt.plus(Duration.ofMinutes(10)).toString());
        assertThat(log)
                .contains(": duplicate, route POST /shops/{}/orders, reference " + reference)
                .doesNotContain(id);

        assertThat(delete(reference).json("$.forgotten")).isEqualTo(true);
        assertThat(two.http().get(ENDPOINT + "/" + reference).send().json("$.state"))
                .isEqualTo("free");
        assertThat(run(order(one, 1))).isEqualTo(2);

        App.awaitCompletions();
        assertThat(delete((String) found.json("$.digest")).json("$.forgotten")).isEqualTo(true);
        assertThat(run(order(one, 1))).isEqualTo(3);
    }

    @Test
    void refusalsOfTheTemplateAndWithNoKeyHaveReferencesToo(CapturedOutput log) {
        IdempotentTemplate template = one.bean(IdempotentTemplate.class);
        template.execute(IdempotentOptions.named("import"), id, 1, String.class, () -> "done");
        String conflict = catchThrowableOfType(
                        IdempotentException.class,
                        () -> template.execute(IdempotentOptions.named("import"), id, 2, String.class, () -> "other"))
                .reference();
        await().untilAsserted(() -> assertThat(
                        two.http().get(ENDPOINT + "/" + conflict).send().text())
                .contains("\"operation\":\"import\"", "\"resultStored\":true"));

        Object missing = one.http().post("/keyed").send().json("$.reference");
        assertThat(two.http().get(ENDPOINT + "/" + missing).send().json("$"))
                .isEqualTo(Map.of("operation", "keyed", "refusedAs", "key_missing", "state", "no_key"));
        assertThat(log).contains("Refusal of keyed: key_missing, route POST /keyed, reference " + missing);
        assertThat(two.http().get(ENDPOINT + "/" + conflict.substring(1)).send().status())
                .isEqualTo(400);
    }

    @Test
    void conflictsLineSaysWhatDiffered(CapturedOutput log) {
        Map<String, String> lines =
                Map.of("ann 2", "the arguments", "bob 1", "the caller", "bob 2", "the caller and the arguments");
        pay(one, "ann 1");
        lines.forEach((call, what) -> {
            assertThat(pay(two, call).json("$.code")).isEqualTo("conflict");
            assertThat(log).contains("conflict (" + what + " differed), route POST /pay");
        });
    }

    @Test
    void customersOwnKeyIsFoundByTheOperationAndTheCaller() {
        Http.Request sent = order(one, 1).header("X-Tenant-Id", "acme").header("Idempotency-Key", id);
        run(sent);
        App.awaitCompletions();
        String query = "operation=" + encoded(ORDER) + "&key=" + id + "&header=X-Tenant-Id:acme&header=X-User-Id:";

        assertThat(lookUp(query + "bob").json("$.state")).isEqualTo("free");
        Http.Response found = lookUp(query + "ann");
        assertThat(found.text()).contains("\"kind\":\"client\"", "\"state\":\"done\"", "endedAt");
        delete((String) found.json("$.reference"));
        assertThat(run(sent)).isEqualTo(2);
    }

    @Test
    void keyOfAnAuthenticatedUserIsFoundByName() {
        run(one.http().post("/keyed").header(Login.HEADER, "ann").header("Idempotency-Key", id));
        App.awaitCompletions();

        assertThat(Stream.of("ann", "bob")
                        .map(name -> lookUp("operation=keyed&key=" + id + "&caller=" + name)
                                .json("$.state")))
                .containsExactly("done", "free");
    }

    @Test
    void twoDebugLinesShowWhichPartOfTheKeyDiffered(CapturedOutput log) {
        int start = log.getAll().length();
        run(order(one, 1));
        run(order(two, 2));
        run(order(two, 1).header("X-Tenant-Id", "acme"));
        run(two.http()
                .post("/shops/1/orders?via=app")
                .header("X-User-Id", "ann")
                .json(body(1)));

        List<List<String>> lines = log.getAll()
                .substring(start)
                .lines()
                .filter(line -> line.contains("Ran Till.order with derived key"))
                .map(line -> List.of(line.substring(line.indexOf("caller=")).split(" ")))
                .toList();
        assertThat(lines.stream()
                        .skip(1)
                        .map(parts -> parts.stream()
                                .filter(part -> !lines.get(0).contains(part))
                                .map(part -> part.split("=", 2)[0])
                                .toList()))
                .containsExactly(List.of("arguments"), List.of("caller"), List.of("route"));
        assertThat(log.getAll().substring(start)).doesNotContain(id, "acme");
    }

    @Test
    void forgottenTokenCanBeSpentAgain() {
        Http.Request checkout = one.http().post("/checkout").header(IdempotentTokenService.HEADER, token());
        run(checkout);
        App.awaitCompletions();
        String reference = (String) checkout.send().json("$.reference");

        assertThat(two.http().get(ENDPOINT + "/" + reference).send().text()).contains("\"kind\":\"token\"", "endedAt");
        delete(reference);
        assertThat(run(checkout)).isEqualTo(2);
    }

    @Test
    void ledgersRowGoesOnlyWhenAskedFor() {
        int first = till(one).book(id);
        App.awaitCompletions();
        String reference = (String) lookUp("operation=book&key=" + id).json("$.reference");

        delete(reference);
        assertThat(till(one).book(id)).isEqualTo(first);
        App.awaitCompletions();
        assertThat(delete(reference + "?ledger=true").json("$.ledgerRowDeleted"))
                .isEqualTo(true);
        assertThat(till(one).book(id)).isEqualTo(first + 1);
    }

    @Test
    void switchReachesOneOperationOnEveryInstance(CapturedOutput log) {
        int first = till(one).pay(new Order(id, 1));
        everywhere("'enabled': false, 'operation': 'pay'");

        assertThat(till(two).pay(new Order(id, 1))).isEqualTo(first + 1);
        assertThat(till(two).book(id)).isEqualTo(till(one).book(id));
        assertThat(two.http().get("/actuator/health").send().json("$.components.idempotent.details.everywhere"))
                .isEqualTo(Map.of("pay", Map.of("enabled", false)));
        assertThat(log).contains("Idempotency is switched for every instance: {pay={enabled=false}}");

        everywhere("'reset': true, 'operation': 'pay'");
        assertThat(till(two).pay(new Order(id, 1))).isEqualTo(first);
    }

    @Test
    void changesThatReachTwoInstancesAtOnceAreAllKept() {
        IntStream.range(0, 10)
                .mapToObj(i -> flip(
                                i % 2 == 0 ? one : two,
                                "'everywhere': true, 'dryRun': true, 'operation': 'job " + i + "'")
                        .sendAsync())
                .toList()
                .forEach(answer ->
                        assertThat(answer.join().json("$.operationKnown")).isEqualTo(false));

        await().untilAsserted(() -> assertThat(List.of(one, two))
                .allSatisfy(app -> assertThat(summary(app).json("$.everywhere"))
                        .asInstanceOf(InstanceOfAssertFactories.MAP)
                        .hasSize(10)));
    }

    @Test
    void switchOutlivesAnOutageALossAndARestart() {
        everywhere("'dryRun': true");
        App.awaitCompletions();
        redis.stop();
        try {
            assertThat(flip(one, "'everywhere': true, 'enabled': false").send().status())
                    .isEqualTo(503);
            assertThat(till(two).pay(new Order(id, 1))).isEqualTo(before + 1);
            assertThat(wouldHave(two, "pay", "store_unavailable")).isEqualTo(Map.of("unknown", 1));
        } finally {
            redis.restart();
        }
        await().until(() ->
                Stream.of(one, two).noneMatch(app -> summary(app).text().contains("outage")));
        // Redis has come back empty, so the restarted instance can only have the state from the other.
        two.close();
        two = service.start();
        await().untilAsserted(() ->
                assertThat(summary(two).json("$..everywhere")).isEqualTo(List.of(Map.of("*", Map.of("dryRun", true)))));
    }

    @Test
    void instanceWhoseEndpointOnlyReadsSendsNothingForTheSwitch() {
        try (RedisServer own = RedisServer.start();
                App app = App.of()
                        .with(Feature.MVC, Feature.ACTUATOR)
                        .redis(own)
                        .property("idempotent.enabled", false)
                        .property("management.endpoints.web.exposure.include", "idempotent")
                        .start()) {
            assertThat(app.context()
                            .getBean("forgeIdempotencySharedSwitch", SmartLifecycle.class)
                            .isRunning())
                    .isFalse();
            assertThat(String.valueOf(new RedisAdmin(own).run("INFO", "commandstats")))
                    .contains("Commandstats")
                    .doesNotContain("cmdstat_eval");
        }
    }

    @Test
    void changeThatMakesNoSenseIsRefused() {
        assertThat(Stream.of(
                                "",
                                "'everywhere': true",
                                "'enabled': false, 'operation': 'pay'",
                                "'reset': true",
                                "'everywhere': true, 'reset': true, 'enabled': true")
                        .map(change -> flip(one, change).send().status()))
                .containsOnly(400);
    }

    /** Returns when the other instance has followed. */
    private static void everywhere(String change) {
        Http.Response answer = flip(one, "'everywhere': true, " + change).send();
        assertThat(answer.status()).as("%s", answer).isEqualTo(200);
        Object wanted = answer.json("$..everywhere");
        await().pollInterval(Duration.ofMillis(20))
                .untilAsserted(
                        () -> assertThat(summary(two).json("$..everywhere")).isEqualTo(wanted));
    }

    private static Http.Request flip(App app, String members) {
        return app.http().post(ENDPOINT).json("{" + members.replace('\'', '"') + "}");
    }

    private static Http.Response summary(App app) {
        return app.http().get(ENDPOINT).send();
    }

    private static Map<?, ?> wouldHave(App app, String operation, String outcome) {
        Map<?, ?> outcomes = (Map<?, ?>) ((Map<?, ?>) summary(app).json("$.wouldHaveStopped")).get(operation);
        return outcomes != null && outcomes.get(outcome) instanceof Map<?, ?> times ? times : Map.of();
    }

    private static Http.Response lookUp(String query) {
        return two.http().get(ENDPOINT + "?" + query).send();
    }

    private static Http.Response delete(String reference) {
        return two.http().request("DELETE", ENDPOINT + "/" + reference).send();
    }

    private static Till till(App app) {
        return app.bean(Till.class);
    }

    private static String token() {
        String token = one.bean(IdempotentTokenService.class).issue();
        App.awaitCompletions();
        return token;
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8);
    }

    private Http.Request order(App app, int amount) {
        return app.http().post("/shops/1/orders").header("X-User-Id", "ann").json(body(amount));
    }

    private Http.Response pay(App app, String userAndAmount) {
        String[] parts = userAndAmount.split(" ", 2);
        return app.http()
                .post("/pay")
                .header("X-User-Id", parts[0])
                .json(body(Integer.parseInt(parts[1])))
                .send();
    }

    private String body(int amount) {
        return "{\"item\": \"" + id + "\", \"amount\": " + amount + "}";
    }

    /** Which of this test's runs answered. */
    private int run(Http.Request request) {
        Http.Response response = request.send();
        assertThat(response.status()).as("%s", response).isEqualTo(200);
        return (Integer) response.json("$.run") - before;
    }

    /** Makes a header's value the request's principal. */
    static class Login implements Filter {

        static final String HEADER = "Login";

        @Override
        public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            chain.doFilter(
                    new HttpServletRequestWrapper((HttpServletRequest) request) {
                        @Override
                        public Principal getUserPrincipal() {
                            String name = getHeader(HEADER);
                            return name == null ? null : () -> name;
                        }
                    },
                    response);
        }
    }
}
