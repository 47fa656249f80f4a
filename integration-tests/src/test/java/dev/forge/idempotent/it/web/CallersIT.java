package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cn.dev33.satoken.stp.StpUtil;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class CallersIT extends WebTest {

    @OnBothStacks
    void twoUsersRunSeparately(Stack stack) {
        for (String path : List.of("/map", "/mono")) {
            for (String name : List.of(user, user + 2)) {
                assertRan(as(name, stack.http().post(path)).send());
                assertProblem(as(name, stack.other().post(path)).send(), 409, "duplicate");
                assertRan(as(name, keyed(stack.http(), path)).send());
            }
        }
    }

    @OnBothStacks
    void userIsTheSameUnderOtherCredentialsButNotInAnotherTenant(Stack stack) {
        Function<String, Http.Request> in =
                tenant -> as(user, keyed(stack.http(), "/mono")).header("X-Tenant-Id", tenant);

        assertReplays(
                in.apply("a").header("Cookie", "a=1").send(),
                in.apply("a").header("Cookie", "a=2").send());
        assertRan(in.apply("b").send());
    }

    @OnBothStacks
    void withoutAPrincipalChangedCredentialsAreAConflict(Stack stack) {
        Function<String, Response> with =
                token -> keyed(stack.http(), "/map").header("X-Token", token).send();

        assertReplays(with.apply("a"), with.apply("a"));
        assertProblem(with.apply("b"), 422, "conflict");
        assertRan(stack.http().post("/map").header("X-Token", key).send());
        assertRan(stack.http().post("/map").header("X-Token", key + 2).send());
        assertRan(keyed(stack.http(), "/map").header("X-User-Id", user).send());
    }

    @OnBothStacks
    void besideALoginOtherCookiesDoNotCount(Stack stack) {
        for (String login : List.of("X-Token: " + key, "Cookie: JSESSIONID=" + key, "Cookie: Admin-Token=" + key)) {
            String own = UUID.randomUUID().toString();
            String[] header = login.split(": ", 2);
            BiFunction<Http.Request, String, Response> send = (request, cookies) -> request.header("Cookie", cookies)
                    .header(header[0], header[1])
                    .send();

            assertRan(send.apply(stack.http().post("/map"), "AWSALB=1; sidebar=0"));
            assertProblem(send.apply(stack.other().post("/map"), "AWSALB=2; sidebar=1"), 409, "duplicate");
            assertReplays(
                    send.apply(stack.http().post("/mono").header(KEY, own), "AWSALB=1"),
                    send.apply(stack.other().post("/mono").header(KEY, own), "theme=dark"));
            assertProblem(
                    stack.http()
                            .post("/mono")
                            .header(KEY, own)
                            .header(header[0], header[1] + 2)
                            .send(),
                    422,
                    "conflict");
        }
    }

    @OnBothStacks
    void unknownLoginCookieCountsAndWellKnownOnesDoNot(Stack stack) {
        Function<String, Response> with =
                cookies -> keyed(stack.http(), "/map").header("Cookie", cookies).send();

        assertReplays(with.apply("_ga=1; uid=ann; AWSALB=1"), with.apply("uid=ann; AWSALB=2; OptanonConsent=x"));
        assertProblem(with.apply("_ga=1; uid=bob; AWSALB=1"), 422, "conflict");
    }

    @OnBothStacks
    void anyHeaderOfATenantKeepsCallersApart(Stack stack) {
        for (String header : List.of("TenantCode", "X-Org-Tenant")) {
            Function<String, Response> in = tenant -> as(user, keyed(stack.http(), "/mono"))
                    .header(header, tenant)
                    .send();

            assertReplays(in.apply("a"), in.apply("a"));
            assertRan(in.apply("b"));
        }
    }

    @OnBothStacks
    void saTokensUserIsTheSameUnderEachOfItsTokens(Stack stack) {
        for (String path : List.of("/map", "/mono")) {
            assertReplays(
                    keyed(stack.http(), path).header("satoken", saToken(user)).send(),
                    keyed(stack.other(), path)
                            .header("Cookie", "satoken=" + saToken(user))
                            .send());
            assertRan(keyed(stack.http(), path)
                    .header("satoken", saToken(user + 2))
                    .send());
        }
    }

    @Test
    void saTokensUserIsKnownOnBackgroundThreads() {
        try (App tills = Stack.TOMCAT.of(Tills.class).start()) {
            assertThat(answersToTwoUsers(tills.http(), "/async/" + key)).containsExactly("1", "conflict", "1");
        }
        desk.reset();
        assertThat(answersToTwoUsers(Stack.NETTY.http(), "/unguarded/blocking")).containsExactly("1", "2", "1");
    }

    private Stream<String> answersToTwoUsers(Http http, String path) {
        return Stream.of(user, user + 2, user)
                .map(name ->
                        http.post(path).header("satoken", saToken(name)).send().text());
    }

    @OnBothStacks
    void callerKnownByAddressAloneIsNeverGivenAResult(Stack stack) {
        Http.Request request = stack.http().post("/unguarded/charge?at=" + key);

        assertRan(request.send());
        assertProblem(request.send(), 409, "duplicate");
    }

    @OnBothStacks
    void loginInAnUnlistedHeaderNeverGetsAnothersResponse(Stack stack) {
        Function<String, Http.Response> send = login -> stack.http()
                .post("/calls/charge")
                .header(KEY, key)
                .header("accessToken", login)
                .header("X-XSRF-TOKEN", UUID.randomUUID().toString())
                .send();

        assertRan(send.apply("first"));
        assertProblem(send.apply("second"), 422, "conflict");
        assertThat(send.apply("first").header("Idempotent-Replayed")).isEqualTo("true");
    }

    @OnBothStacks
    void serviceKnowsTheRequestsCaller(Stack stack) {
        for (String path : List.of("/unguarded/charge", "/unguarded/outer", "/unguarded/blocking", "/calls/charge")) {
            desk.reset();
            // Within a guarded call, a derived key belongs to that one run.
            String again = path.startsWith("/calls") || path.endsWith("outer") ? "3" : "1";
            assertThat(Stream.of(user, user + 2, user)
                            .map(name -> as(name, stack.http().post(path))
                                    .header(KEY, UUID.randomUUID().toString())
                                    .send()
                                    .text()))
                    .containsExactly("1", "2", again);
        }
    }

    @OnBothStacks
    void anotherUsersBusinessKeyIsAConflict(Stack stack) {
        String path = "/unguarded/settle/" + key;

        assertThat(asUser(stack.http(), path).send().text()).isEqualTo("1");
        assertProblem(as(user + 2, stack.http().post(path)).send(), 422, "conflict");
        assertThat(Stack.CAUGHT).isEmpty();
    }

    @OnBothStacks
    void keyAndTokenDoNotReachServices(Stack stack) {
        for (String service : List.of("key", "token")) {
            assertProblem(
                    keyed(stack.http(), "/calls/" + service + "?idempotentToken=t")
                            .header("X-Idempotent-Token", "t")
                            .send(),
                    400,
                    "key_missing");
        }
    }

    @Test
    void serviceThatHasLostItsWebFluxRequestIsRefused() {
        Response refused = asUser(Stack.NETTY.http(), "/unguarded/elsewhere").send();

        assertProblem(refused, 400, "key_invalid");
        assertThat(refused.text()).contains("return a Mono");
        assertThat(desk.runs()).isZero();
    }

    @Test
    void monoHandlerOnTomcatKeepsItsRequestAndLocale() {
        assertThat(asUser(Stack.TOMCAT.http(), "/context")
                        .header("Accept-Language", "fr")
                        .send()
                        .text())
                .isEqualTo("/context fr");
    }

    @OnBothStacks
    void jobNeedsNoRequest(Stack stack) {
        Payments payments = stack.app().bean(Payments.class);

        assertThat(List.of(payments.charge(key), payments.charge(key))).containsOnly(1);
        assertThat(List.of(
                        payments.chargeLater(key).block(),
                        payments.chargeLater(key).block()))
                .containsOnly(2);
    }

    @OnBothStacks
    void tenantAloneNamesNoCaller(Stack stack) {
        Http.Request request = stack.http().post("/unguarded/charge").header("X-Tenant-Id", key);
        assertRan(request.send());
        assertProblem(request.send(), 409, "duplicate");
    }

    @Test
    void jobOnAReactorThreadRunsWhereNoResultCanGoAstray() {
        Payments payments = Stack.NETTY.app().bean(Payments.class);
        Mono<Long> tick = Mono.delay(Duration.ZERO);
        Mono<Integer> shipping = tick.flatMap(now -> payments.ship(key));
        assertThat(shipping.block()).isOne();
        assertThatThrownBy(shipping::block).isInstanceOf(IdempotentException.Duplicate.class);
        assertThatThrownBy(tick.flatMap(now -> payments.settle(key))::block).hasMessageContaining("SHARED");
    }

    /** Logs a user in once more. */
    private static String saToken(String user) {
        String token = UUID.randomUUID().toString();
        StpUtil.getStpLogic().saveTokenToIdMapping(token, user, 600);
        return token;
    }
}
