package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** A guess about who calls, or about what is the same request, may refuse a call and do nothing worse. */
class EvidenceIT extends WebTest {

    private static final Map<Stack, App> CLINICS = new EnumMap<>(Stack.class);
    private static final String BASIC = "Authorization: Basic YXBwOnNlY3JldA==";

    /** What two users both send, and the start of the line in which they differ. */
    private static final List<List<String>> LOGINS = List.of(
            List.of(BASIC, "Blade-Auth: "),
            List.of(BASIC, "Cookie: userTicket="),
            List.of("X-API-Key: app", "accessToken: "),
            List.of("Authorization: Bearer undefined", "accessToken: "),
            List.of("Cookie: lang=en", "X-Forwarded-User: "));

    @AfterAll
    static void stop() {
        CLINICS.values().forEach(App::close);
        CLINICS.clear();
    }

    @OnBothStacks
    void usersWithAnUnlistedLoginNeitherShareAResultNorRefuseEachOther(Stack stack) {
        for (List<String> login : LOGINS) {
            String no = UUID.randomUUID().toString();
            String[] ann = {login.get(0), login.get(1) + "ann"};
            String[] bob = {login.get(0), login.get(1) + "bob"};

            Response anns = post(stack, "/derived/" + no, ann).send();
            assertRan(post(stack, "/derived/" + no, bob).send());
            assertReplays(anns, post(stack, "/derived/" + no, ann).send());
            assertPrivate(post(stack, "/business/" + no, ann), post(stack, "/business/" + no, bob));
            assertPrivate(
                    post(stack, "/derived/1", ann).header(KEY, no),
                    post(stack, "/derived/1", bob).header(KEY, no));
        }
    }

    @OnBothStacks
    void addressCountsUntilThereIsALogin(Stack stack) {
        for (String path : List.of("/derived/" + key, "/business/" + key)) {
            assertPrivate(
                    post(stack, path, "Cookie: lang=en", "X-Forwarded-For: 192.0.2.1"),
                    post(stack, path, "Cookie: lang=en", "X-Forwarded-For: 192.0.2.2"));
            assertReplays(
                    post(stack, path + 2, BASIC, "X-Forwarded-For: 192.0.2.1").send(),
                    post(stack, path + 2, BASIC, "X-Forwarded-For: 192.0.2.2").send());
        }
    }

    @OnBothStacks
    void loginInTheQueryCounts(Stack stack) {
        String path = "/business/" + key + "?access_token=";
        assertPrivate(post(stack, path + "ann"), post(stack, path + "bob"));
    }

    @OnBothStacks
    void userNameIsAnotherUsersUnderAnotherHostName(Stack stack) throws IOException {
        assertThat(asAdmin(stack, key, "a.example")).startsWith("HTTP/1.1 200");
        assertThat(asAdmin(stack, key, "b.example")).startsWith("HTTP/1.1 422");
        assertThat(asAdmin(stack, key, "A.example:8443")).contains(REPLAYED);
        assertThat(asAdmin(stack, key + 2, "192.0.2.1:8080")).startsWith("HTTP/1.1 200");
        assertThat(asAdmin(stack, key + 2, "[2001:db8::1]:8080")).contains(REPLAYED);
        assertThat(desk.runs()).isEqualTo(2);
    }

    private static String asAdmin(Stack stack, String key, String host) throws IOException {
        String headers = "Authorization: Basic YWRtaW46YW55\r\n" + KEY + ": " + key;
        try (RawRequest request = new RawRequest(stack.http(), "/map", host, headers)) {
            return request.readThrough("\r\n\r\n");
        }
    }

    @OnBothStacks
    void noHeaderOrCookieOfARandomNameLetsAUserGetAnothersResult(Stack stack) {
        Random random = new Random(24);
        List<String> shared = List.of(BASIC, "X-API-Key: app", "Cookie: lang=en", "Cookie: SESSION=1", "Accept: */*");
        for (int i = 0; i < 40; i++) {
            String name = random.ints(4 + random.nextInt(8), 'a', 'z' + 1)
                    .mapToObj(Character::toString)
                    .collect(Collectors.joining());
            String line =
                    random.nextBoolean() ? "Cookie: " + name + "=" : (random.nextBoolean() ? "X-" : "") + name + ": ";
            String both = shared.get(random.nextInt(shared.size()));
            String path = (random.nextBoolean() ? "/derived/" : "/business/") + key + i;
            // Now and then one of them sends nothing in its place.
            String[] ann = random.nextInt(5) == 0 ? new String[] {both} : new String[] {both, line + "ann"};

            Response anns = post(stack, path, ann).send();
            Response bobs = post(stack, path, both, line + "bob").send();

            assertRan(anns);
            assertThat(bobs.text()).as("%s with %s and %s", path, both, line).isNotEqualTo(anns.text());
            assertThat(post(stack, path, ann).send().text()).isNotEqualTo(bobs.status() == 200 ? bobs.text() : "");
        }
    }

    @OnBothStacks
    void noiseNeverCountsAndUnderAClientsKeyOnlyLoginsDo(Stack stack) {
        assertReplays(
                post(stack, "/business/" + key, BASIC, "traceparent: 1", "Cookie: _ga=1")
                        .send(),
                post(stack, "/business/" + key, BASIC, "traceparent: 2", "Accept-Language: fr")
                        .send());
        assertReplays(
                post(stack, "/derived/1", BASIC, KEY + ": " + key, "X-Forwarded-Host: a.internal", "X-Try: 1")
                        .send(),
                post(stack, "/derived/1", BASIC, KEY + ": " + key, "X-Forwarded-Host: b.internal", "X-Try: 2")
                        .send());
        assertProblem(
                post(stack, "/derived/1", BASIC, KEY + ": " + key, "X-Auth-Key: bob")
                        .send(),
                422,
                "conflict");
    }

    @OnBothStacks
    void tokenIsReplayedToItsLoginAlone(Stack stack) {
        String token = "X-Idempotent-Token: "
                + post(stack, "/idempotent/token", BASIC).send().json("$.token");

        assertPrivate(
                post(stack, "/token", BASIC, token, "Blade-Auth: ann"),
                post(stack, "/token", BASIC, token, "Blade-Auth: bob"));
    }

    @OnBothStacks
    void sharedScopeAndAnEmptyResultNeedNoEvidence(Stack stack) {
        for (String path : List.of("/shared/" + key, "/empty/" + key)) {
            assertReplays(
                    post(stack, path, "X-Who: ann").send(),
                    post(stack, path, "X-Who: bob").send());
        }
    }

    @OnBothStacks
    @ExtendWith(OutputCaptureExtension.class)
    void logNamesTheHeaderAndTheRemedyButNoValue(Stack stack, CapturedOutput log) {
        for (String header : List.of("x-badge", "x-badge-token")) {
            String path = "/business/" + key + header;
            assertPrivate(post(stack, path, header + ": secret-a"), post(stack, path, header + ": secret-b"));

            assertThat(log.getAll())
                    .contains("the header " + header + ". Name the caller in a CallerResolver")
                    .doesNotContain("secret-");
        }
    }

    @OnBothStacks
    void rowOfTheLedgerNeedsTheSameEvidence(Stack stack) {
        Response first = post(stack, "/ledger/" + key, "X-Who: ann").send();
        assertProblem(post(stack, "/ledger/" + key, "X-Who: bob").send(), 422, "conflict");
        Response again = post(stack, "/ledger/" + key, "X-Who: ann").send();

        assertThat(again.header("Idempotent-Replayed")).isEqualTo("true");
        assertThat(again.bytes()).isEqualTo(first.bytes());
        assertThat(desk.runs()).isOne();
    }

    @OnBothStacks
    void stepNeedsTheEvidenceThatItsRunsKeyDoes(Stack stack) {
        String path = "/step/" + key;
        assertThat(post(stack, path, BASIC, "X-Who: ann").send().text()).isEqualTo("1");
        assertProblem(post(stack, path, BASIC, "X-Who: bob").send(), 422, "conflict");
        assertThat(post(stack, path, BASIC, "X-Who: ann").send().text()).isEqualTo("1");

        assertThat(Stream.of("X-Try: 1", "X-Try: 2")
                        .map(attempt -> post(stack, path, BASIC, attempt)
                                .header(KEY, key)
                                .send()
                                .text()))
                .containsExactly("2", "2");
    }

    @OnBothStacks
    void retryWhoseRequestHasChangedNeverRepeatsAStep(Stack stack) {
        String own = KEY + ": " + key;
        assertThat(post(stack, "/step/" + key, own, "X-Token: 1").send().text()).isEqualTo("1");
        assertThat(post(stack, "/step/" + key + "?try=2", own, "X-Token: 1")
                        .send()
                        .text())
                .isEqualTo("1");
        assertProblem(post(stack, "/step/" + key, own, "X-Token: 2").send(), 422, "conflict");
        assertProblem(
                post(stack, "/step/" + key, own, "X-Token: 1", "X-Tenant-Token: 2")
                        .send(),
                422,
                "conflict");
        assertThat(desk.runs()).isOne();
    }

    @OnBothStacks
    void callsThatHaveLostTheirCallersShareNoResult(Stack stack) {
        assertRan(post(stack, "/lost/" + key, "X-Token: ann").send());
        assertProblem(post(stack, "/lost/" + key, "X-Token: bob").send(), 422, "conflict");
    }

    @OnBothStacks
    void tenantHeaderThatChangesNeverRunsAClientsKeyAgain(Stack stack) {
        for (String login : List.of("X-Token: ann", "Authorization: Basic YWRtaW46YW55")) {
            String own = KEY + ": " + UUID.randomUUID();
            Http http = stack.http();
            Response first = with(http.post("/map"), login, own, "X-Tenant-Token: 1", "X-Tenant-Timestamp: 1")
                    .send();

            assertReplays(
                    first,
                    with(http.post("/map"), login, own, "X-Tenant-Token: 1", "X-Tenant-Timestamp: 2")
                            .send());
            assertProblem(
                    with(http.post("/map"), login, own, "X-Tenant-Token: 2").send(), 422, "conflict");
        }
        assertThat(desk.runs()).isEqualTo(2);
    }

    @OnBothStacks
    void identicalRequestIsADuplicateThoughTheFirstHasChangedItsArgument(Stack stack) {
        for (String path : List.of("/owners/" + key + "/visits", "/owners/" + key + "2/calls")) {
            Http.Request request = post(stack, path, BASIC).form("reason=cough");
            assertThat(request.send().text()).isEqualTo("1");
            for (int i = 0; i < 3; i++) {
                assertProblem(request.send(), 409, "duplicate");
            }

            assertThat(post(stack, path, BASIC).form("reason=limp").send().text())
                    .isEqualTo("2");
            assertThat(post(stack, path, BASIC, "X-Branch: east")
                            .form("reason=cough")
                            .send()
                            .text())
                    .isEqualTo("1");
            Http.Request keyed = post(stack, path, BASIC).header(KEY, key).form("reason=cough");
            assertReplays(keyed.send(), keyed.send());
        }
    }

    @OnBothStacks
    void wizardIsNeverGivenTheResultOfItsEarlierOrder(Stack stack) {
        Response chosen = post(stack, "/wizard/tea").send();

        String session = "Cookie: " + chosen.header("Set-Cookie").split(";", 2)[0];
        Http.Request confirm = post(stack, "/wizard", session);
        assertReplays(confirm.send(), confirm.send());

        assertRan(post(stack, "/wizard/cake", session).send());

        assertProblem(confirm.send(), 409, "duplicate");
    }

    @Test
    void servicesWithNoNameDoNotShareAnOperationsKeys() {
        IdempotentOptions pay = IdempotentOptions.named("pay").withMode(Mode.REPLAY);
        // The name is in application.properties. The base package is that of the first source.
        List<String> answers = Stream.of(Clinic.Billing.class, Object.class, Clinic.Billing.class)
                .map(source -> {
                    try (App service = App.of(source)
                            .bean("desk", desk)
                            .property("spring.config.name", "none")
                            .start()) {
                        return service.bean(IdempotentTemplate.class)
                                .execute(pay, key, 5, String.class, () -> "run " + desk.run());
                    }
                })
                .toList();

        assertThat(answers).containsExactly("run 1", "run 2", "run 1");
    }

    /** The first request runs and is replayed, and the second is refused in between. */
    private static void assertPrivate(Http.Request anns, Http.Request bobs) {
        Response first = anns.send();
        assertProblem(bobs.send(), 422, "conflict");
        assertReplays(first, anns.send());
    }

    private static Http.Request post(Stack stack, String path, String... headers) {
        App clinic = CLINICS.computeIfAbsent(
                stack,
                unused -> stack.of(
                                Clinic.Counter.class,
                                Clinic.Billing.class,
                                Clinic.Visits.class,
                                Clinic.Wizard.class,
                                stack == Stack.TOMCAT ? Clinic.ServletChoice.class : Clinic.ReactiveChoice.class)
                        .database(Database.H2)
                        .property("server.forward-headers-strategy", "framework")
                        .property("idempotent.token.endpoint.enabled", true)
                        .start());
        return with(clinic.http().post(path), headers);
    }

    private static Http.Request with(Http.Request request, String... headers) {
        for (String header : headers) {
            String[] parts = header.split(": ", 2);
            request.header(parts[0], parts[1]);
        }
        return request;
    }
}
