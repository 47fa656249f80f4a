package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;

class ErrorsIT extends WebTest {

    @OnBothStacks
    void concurrentDuplicatesOverTwoInstancesRunOnce(Stack stack) {
        List<Response> responses = storm(stack, 200, http -> asUser(http, "/mono"));

        assertThat(desk.runs()).isOne();
        assertThat(responses).filteredOn(response -> response.status() == 200).hasSize(1);
        assertThat(responses).filteredOn(response -> response.status() == 409).hasSize(199);
    }

    @ParameterizedTest
    @CsvSource({"TOMCAT, /map", "TOMCAT, /mono-void", "NETTY, /primitive", "NETTY, /mono-void", "NETTY, /future"})
    void refusalsAreProblemsThatNoCatchAllHandlerSees(Stack stack, String path) {
        desk.holdUp();
        Http.Request request = asUser(stack.http(), path);
        CompletableFuture<Response> first = request.sendAsync();
        desk.awaitRuns(1);

        Response running = request.send();
        assertProblem(running, 409, "in_progress");
        assertThat(running.header("Retry-After")).isEqualTo("1");

        desk.open();
        assertRan(first.join());
        String text = "An equal request has already been processed. It can be sent again 10 minutes after that one.";
        Response refused = request.header("Accept-Language", "en").send();
        assertThat(refused.text())
                .isEqualTo("{\"code\":\"duplicate\",\"detail\":\"" + text + "\",\"message\":\"" + text
                        + "\",\"reference\":\"" + refused.json("$.reference")
                        + "\",\"status\":409,\"title\":\"Conflict\",\"type\":\"about:blank\"}");
        assertThat(Stack.CAUGHT).isEmpty();
    }

    @OnBothStacks
    void refusalIsInTheClientsLanguage(Stack stack) {
        Http.Request request = asUser(stack.http(), "/mono").header("Accept-Language", "zh-CN");
        request.send();

        assertThat(request.send().json("$.detail")).asString().contains("请求");
    }

    @OnBothStacks
    void applicationsOwnHandlerWinsForWhatItNames(Stack stack) {
        Http.Request request = asUser(stack.http(), "/own-handling");
        request.send();

        assertThat(request.send().toString()).isEqualTo("208 duplicate");
        assertProblem(request.header(KEY, " ").send(), 400, "key_missing");
    }

    @OnBothStacks
    void classAnnotationLeavesReadsAndHelpersAlone(Stack stack) {
        for (String path : List.of("/accounts", "/accounts", "/accounts/any", "/accounts/any")) {
            assertRan(as(user, stack.http().get(path)).send());
        }
        assertThat(desk.runs()).isEqualTo(4);
        Http.Request post = asUser(stack.http(), "/accounts/any");
        desk.breakDown();
        assertThat(List.of(post.send().text(), post.send().text())).containsOnly("failed");
        desk.open();
        assertRan(post.send());
        assertProblem(post.send(), 409, "duplicate");
    }

    @OnBothStacks
    void openApiShowsTheHeaderAndTheErrors(Stack stack) {
        Response api = stack.http().get("/v3/api-docs").send();
        assertThat(Stack.CAUGHT).isEmpty();

        assertThat(api.json("$.paths./payments.post.parameters[?(@.name=='Idempotency-Key')].required"))
                .isEqualTo(List.of(true));
        assertThat(api.json("$.paths./map.post.parameters[?(@.name=='Idempotency-Key')].required"))
                .isEqualTo(List.of(false));
        assertThat(api.json("$.paths./checkout.post.parameters[*].name")).isEqualTo(List.of("X-Idempotent-Token"));
        assertThat(((Map<?, ?>) api.json("$.paths./payments.post.responses"))
                        .keySet()
                        .toString())
                .contains("200", "400", "409", "422", "503");
        assertThat(
                        api.json(
                                "$.paths./payments.post.responses.422.content.application/problem+json.schema.properties.code.enum"))
                .isEqualTo(List.of("conflict"));
        assertThat(api.json("$.paths./accounts.get").toString()).doesNotContain("409", KEY);
    }

    @Idempotent(key = "#no", mode = Mode.REPLAY)
    @RestController
    static class Invoices {
        @GetMapping("/invoices")
        public Flux<String> all() {
            return Flux.just("none");
        }
    }

    @OnBothStacks
    void classAnnotationNeedNotFitTheReadsThatItLeavesAlone(Stack stack) {
        try (App app = stack.of(Invoices.class).start()) {
            assertThat(app.http().get("/invoices").send().text()).contains("none");
        }
    }
}
