package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import java.net.http.HttpRequest.BodyPublishers;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.StringRedisTemplate;

/** In an application with no settings, the same request is the same and a different one is different. */
class OfficeIT extends WebTest {

    private static final String ANN = "{\"name\":\"Ann\",\"status\":1}";
    private static final String NAME = "{\"name\":\"Ann\"}";
    private static final List<String> OWN_BEANS = Stream.of(
                    "Metrics", "Aspect", "Properties", "Template", "TokenService", "Filter", "Advisor")
            .map("idempotent"::concat)
            .toList();
    private static final Map<Stack, App> OFFICES = new EnumMap<>(Stack.class);
    private static final Map<Stack, App> DEPLOYED = new EnumMap<>(Stack.class);

    @AfterAll
    static void stop() {
        Stream.of(OFFICES, DEPLOYED).forEach(apps -> {
            apps.values().forEach(App::close);
            apps.clear();
        });
    }

    @OnBothStacks
    void identicalBytesAreOneRequestWhateverTheServerFillsIn(Stack stack) {
        for (String path :
                List.of("/stamped", "/stamped-entity", stack == Stack.NETTY ? "/stamped-later" : "/stamped?a")) {
            Http.Request request = asUser(office(stack), path);
            assertRan(request.json(NAME).send());
            assertProblem(request.send(), 409, "duplicate");
            assertRan(request.json(NAME.replace("Ann", "Bob")).send());
        }
        Http.Request retried = keyed(office(stack), "/stamped").json(NAME);
        assertReplays(retried.send(), retried.send());
        assertProblem(retried.json(NAME.replace("Ann", "Bob")).send(), 422, "conflict");
    }

    @OnBothStacks
    void longBodyInChunksCountsToItsLastByte(Stack stack) {
        Function<String, Response> endingIn = end -> asUser(office(stack), "/stamped")
                .body(
                        "application/json",
                        BodyPublishers.fromPublisher(
                                BodyPublishers.ofString(NAME.replace("Ann", "n".repeat(100_000) + end) + "\r\n")))
                .send();
        assertRan(endingIn.apply("a"));
        assertRan(endingIn.apply("b"));
        assertProblem(endingIn.apply("a"), 409, "duplicate");
    }

    @OnBothStacks
    void identicalBytesWithAnotherNamedHeaderAreAnotherRequest(Stack stack) {
        for (String shop : List.of("1", "2")) {
            assertRan(asUser(office(stack), "/stamped")
                    .header("X-Shop", shop)
                    .json(NAME)
                    .send());
        }
    }

    @OnBothStacks
    void boundFormCountsByWhatWasSent(Stack stack) {
        Supplier<Http.Request> form =
                () -> asUser(office(stack), "/stamped-form").form("name=Ann");
        assertRan(form.get().send());
        assertProblem(form.get().send(), 409, "duplicate");
        assertRan(form.get().form("name=Bob").send());
        assertRan(form.get().header("Shop-Id", "2").send());
        assertRan(form.get().header("X-Branch", "north").send());

        Http.Request underAKey = asUser(office(stack), "/stamped-form/" + key).form("name=Ann");
        assertRan(underAKey.send());
        assertProblem(underAKey.send(), 409, "duplicate");
        assertProblem(underAKey.form("name=Bob").send(), 422, "conflict");
    }

    @OnBothStacks
    void partsCountByContentBesideAFilledInObject(Stack stack) {
        for (String path : List.of("/stamped-part", "/stamped-form")) {
            BiFunction<String, String, Response> send = (meta, file) ->
                    multipart(asUser(office(stack), path), meta, file).send();
            assertRan(send.apply(NAME, "1"));
            assertProblem(send.apply(NAME, "1"), 409, "duplicate");
            assertRan(send.apply(NAME, "2"));
            assertRan(send.apply(NAME.replace("Ann", "Bob"), "1"));
        }
    }

    @OnBothStacks
    void deployThatRenamesAHandlerAndGivesItTheRequestKeepsItsKeys(Stack stack) {
        List<Function<Http, Http.Request>> requests = List.of(
                http -> asUser(http, "/shops/1/accounts").json(ANN),
                http -> asUser(http, "/notes").form("name=Ann&status=1"),
                http -> multipart(asUser(http, "/notes?name=Ann&status=1"), NAME, "1"));
        for (Function<Http, Http.Request> request : requests) {
            String own = key + desk.runs();
            Http after = deployed(stack).http();
            assertReplays(
                    request.apply(office(stack)).header(KEY, own).send(),
                    request.apply(after).header(KEY, own).send());
            assertRan(request.apply(office(stack)).send());
            assertProblem(request.apply(after).send(), 409, "duplicate");
        }
    }

    /** Only the key of the bytes stops this, though neither instance could see a reason to claim one. */
    @OnBothStacks
    void deployThatRenamesAPlainBodyClassStillStopsIdenticalBytes(Stack stack) {
        assertRan(asUser(office(stack), "/people").json(NAME).send());
        assertProblem(asUser(deployed(stack).http(), "/people").json(NAME).send(), 409, "duplicate");
    }

    @OnBothStacks
    void handlersThatShareAPatternKeepTheirOwnKeys(Stack stack) {
        for (String command : List.of("start", "stop")) {
            assertRan(asUser(office(stack), "/commands")
                    .header("X-Command", command)
                    .send());
            assertRan(keyed(office(stack), "/commands")
                    .header("X-Command", command)
                    .send());
        }
    }

    @OnBothStacks
    void keyIsTheSameInEitherHeaderAndHoweverAProxyRepeatsIt(Stack stack) {
        Supplier<Http.Request> add =
                () -> asUser(office(stack), "/shops/1/accounts").json(ANN);
        Response first = add.get().header("X-Idempotency-Key", key).send();
        for (Http.Request same : List.of(
                add.get().header("x-idempotency-key", key),
                add.get().header(KEY, key + ", " + key),
                add.get().header(KEY, key + "," + key),
                add.get().header(KEY, key).header(KEY, '"' + key + '"'),
                add.get().header(KEY, key).header("X-Idempotency-Key", key))) {
            assertReplays(first, same.send());
        }
        assertRan(add.get().header("X-Idempotency-Key", key + "b").send());
        for (Http.Request different : List.of(
                add.get().header(KEY, key + ", other"),
                add.get().header(KEY, key).header("X-Idempotency-Key", "other"))) {
            Response refused = different.send();
            assertProblem(refused, 400, "key_invalid");
            assertThat(refused.json("$.detail")).asString().contains("several values");
        }
    }

    @OnBothStacks
    void cacheBustersDoNotCountUnlessTheHandlerTakesThem(Stack stack) {
        assertRan(asUser(office(stack), "/stamped-form?name=Ann&_=1&_t=1").send());
        assertProblem(asUser(office(stack), "/stamped-form?name=Ann&_=2&_t=2").send(), 409, "duplicate");
        assertRan(asUser(office(stack), "/typed?_t=1").send());
        assertRan(asUser(office(stack), "/typed?_t=2").send());
    }

    @OnBothStacks
    void propertiesNameOtherHeadersAndParameters(Stack stack) {
        IntFunction<Response> attempt = at -> asUser(deployed(stack).http(), "/shops/1/accounts?nonce=" + at)
                .header("PayPal-Request-Id", key)
                .json(ANN)
                .send();
        assertReplays(attempt.apply(1), attempt.apply(2));
    }

    @OnBothStacks
    void retryOfAPutDoesNotRunAgainAfterAnotherPut(Stack stack) {
        IntFunction<Response> set = status -> as(user, office(stack).request("PUT", "/status"))
                .header("Accept-Language", "en")
                .json(ANN.replace("1", "" + status))
                .send();
        assertRan(set.apply(1));
        assertRan(set.apply(0));
        Response retry = set.apply(1);
        assertProblem(retry, 409, "duplicate");
        assertThat(retry.json("$.message")).asString().contains("An equal request", "10 minutes");
        assertThat(desk.runs()).isEqualTo(2);
    }

    @OnBothStacks
    void statusWithAShortExpireCanBeToggledBackThroughAGuardedService(Stack stack) {
        IntFunction<Response> set = status -> as(user, office(stack).request("PUT", "/toggled"))
                .json(ANN.replace("1", "" + status))
                .send();
        assertRan(set.apply(1));
        assertRan(set.apply(0));
        awaitRun(() -> set.apply(1));
        assertThat(desk.runs()).isEqualTo(3);
    }

    @OnBothStacks
    void deleteIsADuplicateLikeAnyOtherRequest(Stack stack) {
        Http.Request leave = as(user, office(stack).request("DELETE", "/members/ann"));
        Http.Request join = asUser(office(stack), "/members/ann").header("Accept-Language", "en");
        assertRan(leave.send());
        assertRan(join.send());

        Response refused = leave.header("Accept-Language", "en").send();
        assertProblem(refused, 409, "duplicate");
        assertThat(refused.json("$.message")).asString().contains("An equal request", "10 minutes");
    }

    @OnBothStacks
    void shortLifeOfDerivedKeysLeavesClientKeysAlone(Stack stack) {
        App app = deployed(stack);
        StringRedisTemplate redis = app.bean(StringRedisTemplate.class);
        Function<Http.Request, List<Long>> lives = request -> {
            Set<String> before = redis.keys("idempotent:office-" + stack + ":*");
            assertRan(request.json(ANN).send());
            App.awaitCompletions();
            return redis.keys("idempotent:office-" + stack + ":*").stream()
                    .filter(record -> !before.contains(record))
                    .map(redis::getExpire)
                    .filter(seconds -> seconds >= 0 && seconds <= 600)
                    .toList();
        };
        assertThat(lives.apply(asUser(app.http(), "/shops/1/accounts")))
                .isNotEmpty()
                .allMatch(seconds -> seconds <= 120);
        assertThat(lives.apply(keyed(app.http(), "/shops/1/accounts")))
                .isNotEmpty()
                .allMatch(seconds -> seconds > 120);
    }

    @OnBothStacks
    void failureEnvelopeFreesItsKey(Stack stack) {
        for (String kind : List.of("record", "bean", "map", "entity", "later")) {
            Http.Request failing = asUser(office(stack), "/envelopes/" + kind + "/500");
            assertRan(failing.send());
            assertRan(failing.send());
            Http.Request succeeding = asUser(office(stack), "/envelopes/" + kind + "/200");
            assertRan(succeeding.send());
            assertProblem(succeeding.send(), 409, "duplicate");
        }
    }

    @OnBothStacks
    void unlessReplacesTheRuleForEnvelopesAndSeesThroughAnEntity(Stack stack) {
        Http.Request failing = asUser(deployed(stack).http(), "/envelopes/1001");
        assertRan(failing.send());
        assertRan(failing.send());
        Http.Request done = asUser(deployed(stack).http(), "/envelopes/500");
        assertRan(done.send());
        assertProblem(done.send(), 409, "duplicate");
    }

    @OnBothStacks
    void falseConditionRunsAHandlerWithoutAKey(Stack stack) {
        Http.Request hook = office(stack).post("/hooks").json(ANN.replace("1", "0"));
        assertRan(hook.send());
        assertRan(hook.send());
        assertProblem(hook.json(ANN).send(), 400, "key_missing");
        assertReplays(hook.header(KEY, key).send(), hook.send());
    }

    @OnBothStacks
    void filterWithNoOrderTreatsEachReplayAfresh(Stack stack) {
        for (String header : stack == Stack.TOMCAT ? List.of("X-Signer", "X-Second-Signer") : List.of("X-Signer")) {
            Function<String, String> signedBy = signer -> office(stack)
                    .post("/login")
                    .header(KEY, key + header)
                    .header(header, signer)
                    .send()
                    .text();
            assertThat(signedBy.apply("ann")).isEqualTo("ann:" + desk.runs());
            int runs = desk.runs();
            assertThat(signedBy.apply("bob")).isEqualTo("bob:" + runs);
        }
    }

    @Test
    void responseAdviceTreatsEachReplayAfresh() {
        Function<String, Response> under = session -> keyed(office(Stack.TOMCAT), "/secret")
                .header("X-Session-Key", session)
                .header("Origin", "https://front.example")
                .send();
        assertThat(under.apply("a").json("$.data")).isEqualTo("a(run 1)");
        Response replay = under.apply("b");
        assertThat(replay.json("$.data")).isEqualTo("b(run 1)");
        assertThat(replay.header(REPLAYED)).isEqualTo("true");
        assertThat(exposed(replay)).containsExactly(REPLAYED);
    }

    @OnBothStacks
    void anotherOriginCanReadOurHeadersOnceCorsHasLetItIn(Stack stack) {
        Supplier<Http.Request> login = () -> asUser(office(stack), "/login").header("Origin", "https://front.example");
        login.get().header(KEY, key).send();
        assertThat(exposed(login.get().header(KEY, key).send())).containsExactly(REPLAYED);
        assertThat(exposed(asUser(office(stack), "/login").header(KEY, key).send()))
                .isEmpty();

        desk.holdUp();
        CompletableFuture<Response> first = login.get().sendAsync();
        desk.awaitRuns(2);
        assertThat(exposed(login.get().send())).containsExactly("Retry-After");
        desk.open();
        assertRan(first.join());
    }

    @OnBothStacks
    void credentialsInAResponseAreNotStored(Stack stack) {
        Http.Request login = keyed(office(stack), "/login");
        assertThat(login.send().header("Authorization")).isEqualTo("Bearer secret");

        Response replay = login.send();
        assertThat(replay.header("X-Next-Page-Token")).isEqualTo("2");
        assertThat(replay.headers().toString()).doesNotContain("secret");
        StringRedisTemplate redis = OFFICES.get(stack).bean(StringRedisTemplate.class);
        assertThat(redis.opsForValue()
                        .multiGet(redis.keys("idempotent:office-" + stack + ":*"))
                        .toString())
                .contains("X-Next-Page-Token")
                .doesNotContain("secret");
    }

    @OnBothStacks
    void refusedKeyNamesNothingOfTheApplication(Stack stack) {
        Function<String, Response> send =
                body -> asUser(office(stack), "/fourth-line").json(body).send();
        Response invalid = send.apply("{\"lines\":[]}");
        Response missing = send.apply("{\"lines\":[1,2,3,null]}");
        Response unseen = asUser(office(stack), "/login").json(ANN).send();

        assertProblem(invalid, 400, "key_invalid");
        assertProblem(missing, 400, "key_missing");
        assertProblem(unseen, 400, "key_invalid");
        assertThat(List.of(invalid, missing, unseen)).allSatisfy(refused -> {
            assertThat(refused.text()).doesNotContain("Office", "fourthLine", "lines", "login");
            assertThat(refused.json("$.message")).isEqualTo(refused.json("$.detail"));
        });
    }

    @OnBothStacks
    void applicationMayNameItsOwnBeansAfterIdempotency(Stack stack) {
        App app = deployed(stack);
        assertThat(OWN_BEANS)
                .allSatisfy(name -> assertThat(app.context().getBean(name)).isEqualTo("the application's own"));
        assertThat(app.context().getBeanDefinitionNames()).doesNotContainAnyElementsOf(OWN_BEANS);
        assertRan(asUser(app.http(), "/envelopes/200").send());
    }

    private static void awaitRun(Supplier<Response> request) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(100))
                .atMost(Duration.ofMinutes(1))
                .until(() -> request.get().status() == 200);
    }

    private static List<String> exposed(Response response) {
        return response.headers().allValues("Access-Control-Expose-Headers");
    }

    private static Http.Request multipart(Http.Request request, String meta, String file) {
        String boundary = "b" + System.nanoTime();
        String body = """
                --%1$s
                Content-Disposition: form-data; name="meta"
                Content-Type: application/json

                %2$s
                --%1$s
                Content-Disposition: form-data; name="file"; filename="a.txt"

                %3$s
                --%1$s--
                """.formatted(boundary, meta, file);
        return request.body(
                "multipart/form-data; boundary=" + boundary, BodyPublishers.ofString(body.replace("\n", "\r\n")));
    }

    private static Http office(Stack stack) {
        return OFFICES.computeIfAbsent(
                        stack,
                        unused -> stack.of(
                                        Office.class,
                                        stack == Stack.TOMCAT ? ServletOffice.class : ReactiveOffice.class)
                                .property("spring.application.name", "office-" + stack)
                                .start())
                .http();
    }

    private static App deployed(Stack stack) {
        return DEPLOYED.computeIfAbsent(stack, unused -> {
            App.Builder app = stack.of(
                            DeployedOffice.Common.class,
                            stack == Stack.TOMCAT ? DeployedOffice.OnMvc.class : DeployedOffice.OnWebFlux.class)
                    .property("spring.application.name", "office-" + stack)
                    .property("idempotent.http.key-headers", "PayPal-Request-Id, " + KEY)
                    .property("idempotent.http.ignored-parameters", "nonce")
                    .property("idempotent.derived.expire", "2m")
                    .property(
                            "idempotent.unless",
                            "#result instanceof T(" + Office.Result.class.getName() + ") and #result.code > 1000");
            OWN_BEANS.forEach(name -> app.bean(name, "the application's own"));
            return app.start();
        });
    }
}
