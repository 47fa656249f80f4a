package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ReplayIT extends WebTest {

    private static final String LATER = "/future /mono /suspend ";
    private static final String SERVLET_LATER = "/callable /task /deferred ";

    static Stream<Arguments> responses() {
        return paths(
                LATER + "/entity /map /primitive /void /mono-void /binary /csv /redirect /view /cookie",
                SERVLET_LATER + "/envelope /output /forward");
    }

    static Stream<Arguments> laterResponses() {
        return paths(LATER + "/cookie", SERVLET_LATER);
    }

    private static Stream<Arguments> paths(String both, String servlet) {
        return Stream.concat(
                Pattern.compile(" ")
                        .splitAsStream(both)
                        .flatMap(path -> Stream.of(Stack.values()).map(stack -> Arguments.of(stack, path))),
                Pattern.compile(" ").splitAsStream(servlet).map(path -> Arguments.of(Stack.TOMCAT, path)));
    }

    @ParameterizedTest
    @MethodSource("responses")
    void replayHasTheSameStatusHeadersAndBytes(Stack stack, String path) {
        Response first =
                keyed(stack.http(), path).header("X-Forwarded-Host", "shop").send();
        Response again =
                keyed(stack.other(), path).header("X-Forwarded-Host", "shop").send();

        assertRan(first);
        assertReplays(first, again);
        assertThat(again.header("X-Request-Id")).isNotNull().isNotEqualTo(first.header("X-Request-Id"));
        assertThat(desk.runs()).isOne();
        assertThat(Stack.CAUGHT).isEmpty();
    }

    @OnBothStacks
    void firstResponseIsWhatTheHandlerWrote(Stack stack) {
        Response entity = keyed(stack.http(), "/entity").send();
        Response csv = keyed(stack.http(), "/csv").send();

        assertThat(entity.status()).isEqualTo(201);
        assertThat(entity.header("Location")).isEqualTo("/orders/1");
        assertThat(entity.headers().allValues("X-Tag")).containsExactly("a", "b");
        assertThat(entity.json("$.item")).isEqualTo("书 1");
        assertThat(csv.bytes()).isEqualTo("订单,2".getBytes(Charset.forName("GBK")));
        assertThat(csv.header("Content-Type")).isEqualTo("text/csv;charset=GBK");
        assertThat(List.of(entity, csv))
                .allSatisfy(response ->
                        assertThat(response.headers().allValues("Set-Cookie")).containsExactly("session=secret"));
        assertThat(keyed(stack.http(), "/view").send().text()).contains("<p>订单 3</p>");
        assertThat(keyed(stack.http(), "/redirect").send().header("Location")).endsWith("/orders/4");
        assertThat(keyed(stack.http(), "/void").send().status()).isEqualTo(202);
    }

    @Test
    void forwardAdviceAndOutputArgumentReachTheFirstCaller() {
        Http http = Stack.TOMCAT.http();

        assertThat(keyed(http, "/forward").send().text()).isEqualTo("Thanks for 1");
        assertThat(keyed(http, "/envelope").send().json("$.data.run")).isEqualTo(2);
        assertThat(keyed(http, "/output").send().bytes()).containsExactly(3);
        assertThat(asUser(http, "/output").send().bytes()).containsExactly(4);
    }

    @Test
    void forwardBetweenGuardedHandlersSettlesBoth() {
        Http.Request request = keyed(Stack.TOMCAT.http(), "/forward-to-guarded");

        assertReplays(request.send(), request.send());
        assertThat(desk.runs()).isOne();
    }

    @OnBothStacks
    void compressionFitsEachRequest(Stack stack) throws IOException {
        Http.Request compressed = keyed(stack.http(), "/text").header("Accept-Encoding", "gzip");
        Response first = compressed.send();

        assertThat(first.header("Content-Encoding")).isEqualTo("gzip");
        assertReplays(first, compressed.send());
        assertThat(keyed(stack.http(), "/text").send().bytes())
                .isEqualTo(new GZIPInputStream(new ByteArrayInputStream(first.bytes())).readAllBytes());
    }

    @OnBothStacks
    void concurrentRetriesRunOnceAndAllGetTheResponse(Stack stack) {
        List<Response> responses = storm(stack, 200, http -> keyed(http, "/entity"));

        assertThat(desk.runs()).isOne();
        assertThat(responses)
                .extracting(Response::toString)
                .containsOnly(responses.get(0).toString());
        assertThat(responses)
                .filteredOn(response -> response.header(REPLAYED) == null)
                .hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"TOMCAT, /entity", "TOMCAT, /mono", "NETTY, /entity", "NETTY, /mono", "NETTY, /csv"})
    void retryAfterHangingUpGetsTheRealResponse(Stack stack, String path) throws IOException {
        desk.holdUp();
        try (RawRequest request = new RawRequest(stack.http(), path, KEY + ": " + key)) {
            desk.awaitRuns(1);
        }
        // Its answer shows that the server has had a turn since the connection was reset.
        stack.http().post("/orders").send();
        desk.open();
        Response retry = keyed(stack.other(), path).send();

        assertThat(retry.status()).isLessThan(300);
        assertThat(retry.header(REPLAYED)).isEqualTo("true");
        assertThat(retry.text()).contains("1");
        assertThat(desk.runs()).isOne();
    }

    @Test
    void hangingUpInADryRunCancelsTheWorkAsWithNoGuard() throws IOException {
        App app = Stack.NETTY.app();
        app.bean(GlobalSwitch.class).setDryRun(true);
        try {
            desk.holdUp();
            try (RawRequest request = new RawRequest(app.http(), "/mono", KEY + ": " + key)) {
                desk.awaitRuns(1);
                assertThat(app.bean(Engine.class).running()).isOne();
            }
            await().until(() -> app.bean(Engine.class).running() == 0);
        } finally {
            app.bean(GlobalSwitch.class).setDryRun(false);
        }
    }

    @ParameterizedTest
    @MethodSource("laterResponses")
    void retryAfterTimeoutGetsTheRealResult(Stack stack, String path) {
        desk.holdUp();
        Response timedOut = keyed(stack.http(), path).header("X-Hurry", "yes").send();
        desk.awaitRuns(1);
        desk.open();
        Response retry = keyed(stack.other(), path).send();

        assertThat(timedOut.toString()).isIn("504 ", "200 {\"error\":\"AsyncRequestTimeoutException\"}");
        assertThat(retry.toString()).isEqualTo(path.equals("/cookie") ? "201 1" : "200 {\"run\":1}");
        assertThat(retry.header(REPLAYED)).isEqualTo("true");
        assertThat(retry.header("Set-Cookie")).isNull();
        assertThat(desk.runs()).isOne();
    }

    @Test
    void deferredResultThatTheApplicationClosesHasAnUnknownOutcome() {
        desk.holdUp();
        Http.Request request =
                keyed(Stack.TOMCAT.http(), "/deferred?closes=true").header("X-Hurry", "yes");

        assertThat(request.send().json("$.late")).isEqualTo(1);
        assertProblem(request.send(), 409, "outcome_unknown");
    }

    @ParameterizedTest
    @MethodSource("responses")
    void failedCallFreesItsKey(Stack stack, String path) {
        desk.breakDown();
        keyed(stack.http(), path).send();
        desk.open();

        assertRan(keyed(stack.other(), path).send());
        assertThat(desk.runs()).isEqualTo(2);
    }

    @OnBothStacks
    void failureToRenderDoesNotRunTheMethodAgain(Stack stack) {
        Response first = keyed(stack.http(), "/unprintable").send();
        keyed(stack.http(), "/unprintable").send();

        assertThat(first.text()).contains("error");
        assertThat(desk.runs()).isOne();
    }

    @OnBothStacks
    void errorStatusIsAFailureUnlessTheOperationSaysOtherwise(Stack stack) {
        Http.Request declined = keyed(stack.http(), "/status/402");
        assertThat(List.of(declined.send().toString(), declined.send().toString()))
                .containsExactly("402 1", "402 2");

        Http.Request broken = keyed(stack.http(), "/unless/503");
        assertThat(List.of(broken.send().toString(), broken.send().toString())).containsExactly("503 3", "503 4");

        Http.Request remembered = keyed(stack.http(), "/unless/402");
        assertReplays(remembered.send(), remembered.send());
    }

    @OnBothStacks
    void responseOverTheLimitIsPassedOnAndKeepsItsKey(Stack stack) {
        byte[] expected = new byte[300_000];
        new Random(1).nextBytes(expected);
        Http.Request request = keyed(stack.http(), "/binary?size=" + expected.length);

        assertThat(request.send().bytes()).isEqualTo(expected);
        assertProblem(request.send(), 409, "result_unavailable");
    }

    @OnBothStacks
    void streamIsNotHeldBackAndNotReplayed(Stack stack) throws IOException {
        desk.holdUp();
        try (RawRequest request = new RawRequest(stack.http(), "/events", KEY + ": " + key)) {
            request.readThrough("begun");
            desk.open();
            request.readThrough("ended");
            // The last element is sent before the stream completes.
            await().pollDelay(Duration.ZERO)
                    .atMost(Duration.ofMinutes(1))
                    .untilAsserted(
                            () -> assertProblem(keyed(stack.http(), "/events").send(), 409, "result_unavailable"));
        }
    }

    @ParameterizedTest
    @CsvSource({"TOMCAT, /members", "NETTY, /members", "TOMCAT, /checked-afterwards"})
    void replayIsStillRefusedByMethodSecurity(Stack stack, String path) {
        Http.Request request = asUser(stack.http(), path).header(KEY, key);
        assertRan(request.send());
        assertThat(request.send().header(REPLAYED)).isEqualTo("true");

        stack.app().bean(Shop.Gate.class).ban(user);

        assertThat(request.send().toString()).isEqualTo("403 ");
        assertThat(desk.runs()).isOne();
    }

    @Test
    void redirectWithAStatusKeepsItsLocation() {
        Http.Request request = keyed(Stack.TOMCAT.http(), "/see-other");
        int status = request.send().status();
        Response again = request.send();
        assertThat(again.status()).isEqualTo(status);
        assertThat(again.header("Location")).endsWith("/orders/1");
    }
}
