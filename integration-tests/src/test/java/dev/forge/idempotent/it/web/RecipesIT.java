package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.StringRedisTemplate;

/** One test for each recipe in docs/http-recipes.md. */
class RecipesIT extends WebTest {

    @OnBothStacks
    void paymentsApi(Stack stack) {
        Http.Request pay = asUser(stack.http(), "/payments").header(KEY, key).json("{\"account\":\"a\",\"amount\":10}");
        assertReplays(pay.send(), pay.send());
        assertProblem(pay.json("{\"account\":\"a\",\"amount\":100}").send(), 422, "conflict");

        Http.Request slow = keyed(stack.http(), "/payments").json("{\"account\":\"slow\",\"amount\":10}");
        slow.send();
        assertProblem(slow.send(), 409, "outcome_unknown");
        assertThat(desk.runs()).isEqualTo(2);
    }

    @OnBothStacks
    void webhookWhoseRetriesAreSignedAfresh(Stack stack) {
        IntFunction<Response> deliver = attempt -> stack.http()
                .post("/webhooks/provider?timestamp=" + attempt)
                .header("Authorization", "Signature " + attempt)
                .json("{\"id\":\"%s\",\"type\":\"paid\",\"attempt\":%d}".formatted(key, attempt))
                .send();
        StringRedisTemplate redis = stack.app().bean(StringRedisTemplate.class);
        String records = "idempotent:shop-" + stack + ":*";
        Set<String> before = redis.keys(records);

        assertReplays(deliver.apply(1), deliver.apply(2));
        assertThat(desk.runs()).isOne();
        assertThat(redis.keys(records))
                .filteredOn(record -> !before.contains(record))
                .singleElement()
                .satisfies(record ->
                        assertThat(redis.getExpire(record, TimeUnit.HOURS)).isGreaterThan(3 * 24));
    }

    @Test
    void envelopesAndALoginOfTheApplicationsOwn() {
        try (App app = Stack.TOMCAT
                .of(EnvelopeShop.class)
                .property(
                        "idempotent.unless",
                        "#result instanceof T(" + EnvelopeShop.R.class.getName() + ") and #result.code != 200")
                .start()) {
            BiFunction<String, Integer, Response> order = (token, count) -> app.http()
                    .post("/orders?count=" + count)
                    .header("token", token)
                    .send();

            assertThat(order.apply(user + "#1", 9).json("$.data")).isEqualTo(1);
            assertThat(order.apply(user + "#1", 9).json("$.data")).isEqualTo(2);
            assertThat(order.apply(user + "#1", 1).json("$.data")).isEqualTo(3);
            assertThat(order.apply(user + "#2", 1).toString()).startsWith("200").contains("\"code\":409");
            assertThat(order.apply("other-" + user + "#1", 1).json("$.data")).isEqualTo(4);
        }
    }

    @OnBothStacks
    void behindAReverseProxy(Stack stack) {
        Function<String, Response> from = address -> stack.http()
                .post("/map?at=" + key)
                .header("X-Forwarded-For", address)
                .send();

        assertRan(from.apply("192.0.2.1"));
        assertRan(from.apply("192.0.2.2"));
        assertProblem(from.apply("192.0.2.1"), 409, "duplicate");
        // A retry that takes another route is still a retry.
        assertReplays(
                keyed(stack.http(), "/map")
                        .header("X-Forwarded-For", "192.0.2.1")
                        .send(),
                keyed(stack.other(), "/map")
                        .header("X-Forwarded-For", "192.0.2.2")
                        .header("X-Forwarded-Prefix", "/v1")
                        .send());
    }
}
