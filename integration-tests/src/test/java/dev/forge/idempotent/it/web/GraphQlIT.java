package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class GraphQlIT extends WebTest {

    private static final Map<Stack, App> APPS = new EnumMap<>(Stack.class);

    private static final List<String> FIELDS =
            List.of("pay", "payReactively", "payLater", "payAs", "payReactivelyAs", "payByEnvironment", "payByPayload");

    private static App on(Stack stack) {
        return APPS.computeIfAbsent(
                stack,
                unused -> stack.of(Mutations.class)
                        .with(Feature.GRAPHQL, Feature.SECURITY)
                        .property("spring.graphql.schema.locations", "classpath:mutations/")
                        .properties(
                                stack == Stack.NETTY ? Map.of("spring.graphql.websocket.path", "/socket") : Map.of())
                        .start());
    }

    @AfterAll
    static void stop() {
        APPS.values().forEach(App::close);
        APPS.clear();
    }

    @OnBothStacks
    void keyReplaysForItsCallerAloneAndOtherArgumentsConflict(Stack stack) {
        for (String field : FIELDS) {
            desk.reset();
            String mutation = "mutation { it: %s(order: 'a') { run note } }".formatted(field);

            assertThat(Stream.of("ann", "bob", "ann").map(name -> run(keyed(stack, name, mutation), "it")))
                    .as(field)
                    .containsExactly(1, 2, 1);
            assertError(keyed(stack, "ann", mutation.replace("'a'", "'b'")), "it", "CONFLICT", "conflict");
        }
    }

    @OnBothStacks
    void keyIsTheSameInEitherHeaderAndHoweverAProxyRepeatsIt(Stack stack) {
        String mutation = "mutation { pay(order: 'x') { run } }";
        assertThat(Stream.of(
                                request(stack, user, mutation).header("X-Idempotency-Key", key),
                                request(stack, user, mutation).header(KEY, key + ", " + key),
                                request(stack, user, mutation).header(KEY, key).header(KEY, key))
                        .map(same -> run(same.send(), "pay")))
                .containsExactly(1, 1, 1);
    }

    /** The later fields are run by whichever thread has ended the one before. */
    @OnBothStacks
    void eachFieldOfARequestRunsOnceUnderOneKey(Stack stack) {
        String mutation = "mutation { a: payLater(order: 'x') { run } b: pay(order: 'x') { run }"
                + " c: payReactively(order: 'x') { run } d: pay(order: 'x') { run } }";
        List<Integer> runs = new ArrayList<>();
        for (String name : List.of("ann", "bob", "ann")) {
            Response response = keyed(stack, name, mutation);
            Stream.of("a", "b", "c", "d").forEach(alias -> runs.add(run(response, alias)));
        }
        assertThat(runs).containsExactly(1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4);
    }

    @OnBothStacks
    void retryRunsOnlyTheFieldThatFailed(Stack stack) {
        String mutation = "mutation { a: payOrDecline(order: 'x') { run } b: pay(order: 'x') { run } }";
        assertThat(keyed(stack, user, mutation).json("$.errors[0].message")).isEqualTo("declined");

        for (int i = 0; i < 2; i++) {
            Response again = keyed(stack, user, mutation);
            assertThat(List.of(run(again, "a"), run(again, "b"))).containsExactly(3, 2);
        }
    }

    @OnBothStacks
    void retriedMutationThatReturnsAFluxGetsItsList(Stack stack) {
        String mutation = "mutation { two: payInParts(parts: 2) { run } none: payInParts(parts: 0) { run } }";

        for (int attempt = 0; attempt < 2; attempt++) {
            Response response = keyed(stack, user, mutation);
            assertThat(response.text()).doesNotContain("errors");
            assertThat(response.json("$.data.two[*].run")).isEqualTo(List.of(1, 2));
            assertThat(response.json("$.data.none")).isEqualTo(List.of());
        }
        assertThat(desk.runs()).isEqualTo(2);
    }

    @OnBothStacks
    void failureEnvelopeFreesItsKeyUnlessItHoldsAResult(Stack stack) {
        for (String field : List.of("attempt", "attemptWrapped")) {
            for (boolean partly : List.of(false, true)) {
                desk.reset();
                String mutation = "mutation { it%s: %s(partly: %s) { success } }".formatted(partly, field, partly);
                for (int i = 0; i < 2; i++) {
                    assertThat(keyed(stack, user, mutation).text()).contains("\"success\":false");
                }
                assertThat(desk.runs()).as(mutation).isEqualTo(partly ? 1 : 2);
            }
        }
    }

    @OnBothStacks
    void refusalsAreTypedErrorsOfTheirField(Stack stack) {
        Http.Request bare = request(stack, user, "mutation { pay(order: 'x') { run } }");
        assertThat(run(bare.send(), "pay")).isOne();
        assertError(bare.send(), "pay", "CONFLICT", "duplicate");
        assertError(bare.header(KEY, "k".repeat(256)).send(), "pay", "BAD_REQUEST", "key_invalid");

        String twice = "mutation { a: refund(order: '%s') { run } b: refund(order: '%s') { run } }".formatted(key, key);
        assertError(keyed(stack, user, twice), "b", "CONFLICT", "duplicate");
        assertThat(desk.runs()).isEqualTo(2);
    }

    @OnBothStacks
    void dryRunRunsEveryFieldAndLeavesTheFirstOnRecord(Stack stack) {
        GlobalSwitch globalSwitch = on(stack).bean(GlobalSwitch.class);
        for (String field : FIELDS) {
            desk.reset();
            String mutation = "mutation { it: %s(order: 'a') { run } }".formatted(field);
            globalSwitch.setDryRun(true);
            try {
                assertThat(Stream.of(mutation, mutation, mutation.replace("'a'", "'b'"))
                                .map(each -> run(keyed(stack, user, each), "it")))
                        .as(field)
                        .containsExactly(1, 2, 3);
            } finally {
                globalSwitch.setDryRun(false);
            }
            assertThat(run(keyed(stack, user, mutation), "it")).as(field).isOne();
        }
    }

    @OnBothStacks
    void guardedServiceKnowsTheCaller(Stack stack) {
        String mutation = "mutation { relay(order: '%s') { run } }".formatted(key);

        assertThat(run(keyed(stack, "ann", mutation), "relay")).isOne();
        assertError(keyed(stack, "bob", mutation), "relay", "CONFLICT", "conflict");
        assertThat(run(keyed(stack, "ann", mutation), "relay")).isOne();
    }

    @OnBothStacks
    void classAnnotationLeavesQueriesAlone(Stack stack) {
        assertThat(Stream.of(1, 2).map(i -> keyed(stack, user, "{ balance }").json("$.data.balance")))
                .containsExactly(1, 2);
    }

    @Test
    void keyOfAHandshakeIsNotThatOfItsMutations() throws Exception {
        BlockingQueue<String> received = new LinkedBlockingQueue<>();
        WebSocket socket = HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .subprotocols("graphql-transport-ws")
                .header(KEY, key)
                .header("X-User-Id", user)
                .buildAsync(
                        URI.create("ws://127.0.0.1:" + on(Stack.NETTY).port() + "/socket"), new WebSocket.Listener() {
                            @Override
                            public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
                                if (!text.toString().contains("\"complete\"")) {
                                    received.add(text.toString());
                                }
                                return WebSocket.Listener.super.onText(from, text, last);
                            }
                        })
                .join();
        socket.sendText("{\"type\": \"connection_init\"}", true).join();
        assertThat(received.poll(1, TimeUnit.MINUTES)).contains("connection_ack");
        for (int run = 1; run <= 2; run++) {
            String payload = body("mutation { pay(order: '%d') { run } }".formatted(run));
            socket.sendText("{\"type\": \"subscribe\", \"id\": \"%d\", \"payload\": %s}".formatted(run, payload), true)
                    .join();
            assertThat(received.poll(1, TimeUnit.MINUTES)).contains("\"run\":" + run);
        }
        socket.abort();
    }

    private Response keyed(Stack stack, String name, String document) {
        return request(stack, name, document).header(KEY, key).send();
    }

    private static Http.Request request(Stack stack, String name, String document) {
        return as(name, on(stack).http().post("/graphql")).json(body(document));
    }

    private static String body(String document) {
        return "{\"query\": \"" + document.replace("'", "\\\"") + "\"}";
    }

    private static int run(Response response, String alias) {
        assertThat(response.text()).doesNotContain("errors");
        return (Integer) response.json("$.data." + alias + ".run");
    }

    private static void assertError(Response response, String alias, String classification, String code) {
        assertThat(response.text()).contains("errors");
        assertThat(response.json("$.errors[0].path[0]")).isEqualTo(alias);
        assertThat(response.json("$.errors[0].extensions"))
                .as("%s", response)
                .isEqualTo(Map.of(
                        "classification",
                        classification,
                        "code",
                        code,
                        "reference",
                        response.json("$.errors[0].extensions.reference")));
    }
}
