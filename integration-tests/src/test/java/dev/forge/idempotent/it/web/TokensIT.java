package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import dev.forge.idempotent.test.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.StringRedisTemplate;

class TokensIT extends WebTest {

    private static final String HEADER = IdempotentTokenService.HEADER;

    @OnBothStacks
    void tokenTravelsInAHeaderAParameterOrTheBody(Stack stack) {
        Http http = stack.other();
        for (Http.Request request : List.of(
                asUser(http, "/checkout").header(HEADER, token(stack)),
                asUser(http, "/checkout?idempotentToken=" + token(stack)),
                asUser(http, "/checkout").form("idempotentToken=" + token(stack)),
                asUser(http, "/checkout-json").json("{\"count\":1,\"token\":\"" + token(stack) + "\"}"))) {
            assertRan(request.send());
            assertProblem(request.send(), 409, "duplicate");
        }
        assertThat(desk.runs()).isEqualTo(4);
    }

    @OnBothStacks
    void concurrentUsesOverTwoInstancesRunOnce(Stack stack) {
        String token = token(stack);
        List<Response> responses =
                storm(stack, 100, http -> asUser(http, "/checkout").header(HEADER, token));

        assertThat(desk.runs()).isOne();
        assertThat(responses).filteredOn(response -> response.status() == 409).hasSize(99);
    }

    @OnBothStacks
    void correctedFormIsSentAgainWithItsToken(Stack stack) {
        String form = "idempotentToken=" + token(stack) + "&count=";
        Http.Request checkout = asUser(stack.http(), "/checkout-form");

        assertThat(checkout.form(form + 0).send().text()).isEqualTo("correct it");
        assertThat(checkout.form(form + 1).send().text()).isEqualTo("run 1");
        assertProblem(checkout.form(form + 2).send(), 422, "conflict");
        assertProblem(asUser(stack.http(), "/checkout").form(form + 1).send(), 422, "conflict");
    }

    @OnBothStacks
    void foreignExpiredAndMadeUpTokensAreRefused(Stack stack) {
        String token = token(stack);
        Function<String, Response> spend =
                text -> asUser(stack.http(), "/checkout").header(HEADER, text).send();

        assertProblem(
                as(user + 2, stack.http().post("/checkout"))
                        .header(HEADER, token)
                        .send(),
                400,
                "token_invalid");
        assertProblem(spend.apply("made-up"), 400, "token_invalid");
        assertProblem(spend.apply((token.startsWith("a") ? "b" : "a") + token.substring(1)), 400, "token_invalid");
        assertProblem(spend.apply(" "), 400, "key_missing");
        assertProblem(
                asUser(stack.http(), "/checkout?idempotentToken=x")
                        .header(HEADER, token)
                        .send(),
                400,
                "key_invalid");
        Stack.TIME.setAhead(Duration.ofMinutes(10));
        assertProblem(spend.apply(token), 400, "token_invalid");
        assertThat(desk.runs()).isZero();
        Stack.TIME.setAhead(Duration.ZERO);
        assertRan(spend.apply(token));
    }

    @OnBothStacks
    void endpointLimitsEachCallersRate(Stack stack) {
        Http.Request issue = asUser(stack.http(), "/idempotent/token");
        // Moving on a minute starts a new window.
        Stack.TIME.setAhead(Duration.ofHours(1));
        for (int i = 0; i < 5; i++) {
            assertThat(issue.send().json("$.expiresIn")).isEqualTo(600);
        }
        Response refused = issue.send();

        assertProblem(refused, 429, "rate_limited");
        assertThat(Integer.valueOf(refused.header("Retry-After"))).isBetween(1, 60);
        assertRan(as(user + 2, stack.http().post("/idempotent/token")).send());
        Stack.TIME.setAhead(Duration.ofMinutes(61));
        assertRan(issue.send());
    }

    @OnBothStacks
    void noHeaderBuysAnotherAllowance(Stack stack) {
        Http http = stack.http();
        Function<String, Http.Request> from =
                address -> http.post("/idempotent/token").header("X-Forwarded-For", address);
        Stack.TIME.setAhead(Duration.ofHours(2));
        for (Supplier<Http.Request> client : List.<Supplier<Http.Request>>of(
                () -> from.apply("192.0.2.1"), () -> as(user, from.apply("192.0.2.1")))) {
            assertThat(IntStream.range(0, 6)
                            .map(n -> client.get()
                                    .header("X-User-Id", "u" + n)
                                    .header("X-Tenant-Id", "t" + n)
                                    .send()
                                    .status()))
                    .containsExactly(200, 200, 200, 200, 200, 429);
        }
        for (int guest = 2; guest < 8; guest++) {
            assertRan(
                    from.apply("192.0.2." + guest).header("X-Tenant-Id", "one").send());
        }
    }

    @Test
    void webFluxPageIssuesATokenToItsUser() {
        Http http = Stack.NETTY.http();
        String token = asUser(http, "/page-token").send().text();

        assertProblem(http.post("/checkout").header(HEADER, token).send(), 400, "token_invalid");
        assertRan(asUser(http, "/checkout").header(HEADER, token).send());
    }

    @Test
    void codeWithoutTheAnnotationConsumesATokenOnce() {
        IdempotentTokenService tokens = Stack.TOMCAT.app().bean(IdempotentTokenService.class);
        String token = tokens.issue();
        tokens.consume(token);

        assertThatThrownBy(() -> tokens.consume(token)).isInstanceOf(IdempotentException.Duplicate.class);
        assertThatThrownBy(() -> tokens.consume("made-up")).isInstanceOf(IdempotentException.TokenInvalid.class);
    }

    @Test
    void tokensWorkInAnOutageAndAfterIt() {
        try (RedisServer redis = RedisServer.start();
                App app = App.of()
                        .redis(redis)
                        .property("idempotent.upgrade.enabled", false)
                        .start()) {
            IdempotentTokenService tokens = app.bean(IdempotentTokenService.class);
            redis.stop();
            String during = tokens.issue();
            String after = tokens.issue();
            tokens.consume(during);
            assertThatThrownBy(() -> tokens.consume(during)).isInstanceOf(IdempotentException.Duplicate.class);

            redis.restart();
            try (App other = App.of()
                    .redis(redis)
                    .property("idempotent.upgrade.enabled", false)
                    .property("idempotent.redis.timeout", "10s")
                    .start()) {
                var template = other.bean(StringRedisTemplate.class);
                // Two tokens and one use. The marker of the stored format lives for two minutes.
                await().atMost(Duration.ofMinutes(1))
                        .until(() -> template.keys("idempotent:*").stream()
                                        .filter(key -> template.getExpire(key) > 120)
                                        .count()
                                == 3);
                IdempotentTokenService elsewhere = other.bean(IdempotentTokenService.class);
                elsewhere.consume(after);
                assertThatThrownBy(() -> elsewhere.consume(during)).isInstanceOf(IdempotentException.Duplicate.class);
            }
        }
    }

    @OnBothStacks
    void tokenIsBoundToTheCredentialOfACallerWithNoName(Stack stack) {
        Http http = stack.http();
        String token = (String)
                http.post("/idempotent/token").header("X-Token", user).send().json("$.token");
        Supplier<Http.Request> spend = () -> http.post("/checkout").header(HEADER, token);
        assertProblem(spend.get().header("X-Token", user + 2).send(), 400, "token_invalid");
        assertProblem(spend.get().send(), 400, "token_invalid");
        assertRan(spend.get().header("X-Token", user).header("Cookie", "seen=1").send());
    }

    @Test
    void tokenIsBoundToALiveSessionAndToNoOtherCookie() {
        Http http = Stack.TOMCAT.http();
        Supplier<String> session = () -> http.post("/session").send().text();
        Function<String, String> issue = cookie -> (String)
                http.post("/idempotent/token").header("Cookie", cookie).send().json("$.token");
        BiFunction<String, String, Response> spend = (token, cookie) -> http.post("/checkout")
                .header(HEADER, token)
                .header("Cookie", cookie)
                .send();
        String own = session.get();
        String token = issue.apply(own + "; seen=1");
        assertProblem(spend.apply(token, session.get()), 400, "token_invalid");
        assertRan(spend.apply(token, own + "; seen=2"));
        assertRan(spend.apply(issue.apply("JSESSIONID=expired"), own));
    }

    @OnBothStacks
    void sharedScopeTakesAUsersTokenOnce(Stack stack) {
        String token = token(stack);
        assertRan(asUser(stack.http(), "/checkout-shared").header(HEADER, token).send());
        assertProblem(asUser(stack.http(), "/checkout").header(HEADER, token).send(), 422, "conflict");
    }

    private String token(Stack stack) {
        return (String) asUser(stack.http(), "/idempotent/token").send().json("$.token");
    }
}
