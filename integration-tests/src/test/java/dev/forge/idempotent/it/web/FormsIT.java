package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URI;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.support.RequestDataValueProcessor;

/** What a browser's form posts are answered. The example's tests have Chromium click. */
class FormsIT extends WebTest {

    private static final String PAGE = "text/html,application/xhtml+xml,*/*;q=0.8";

    /** Without Spring Security, which keeps session ids out of addresses and has a processor for forms. It encrypts its results. */
    private static App unsecured;

    private final String fields = "name=" + key;

    @BeforeAll
    static void start() {
        unsecured = Stack.TOMCAT
                .of(OwnerPages.class, OwnerPages.Register.class, OwnerPages.Visits.class, Stamp.class)
                .with(Feature.THYMELEAF)
                .bean("time", Stack.TIME)
                .property("idempotent.encryption.keys", Base64.getEncoder().encodeToString(new byte[32]))
                .start();
    }

    @AfterAll
    static void stop() {
        unsecured.close();
    }

    /** However slow the machine, the next post is a second click until a test moves the time. */
    @BeforeEach
    void stopTheClock() {
        Stack.TIME.setStopped(true);
    }

    @AfterEach
    void startTheClock() {
        Stack.TIME.setStopped(false);
    }

    @OnBothStacks
    void clicksThatOverlapAllGetTheRedirect(Stack stack) {
        desk.holdUp();
        var first = post(stack.http(), "/redirect").sendAsync();
        desk.awaitRuns(1);
        var second = post(stack.other(), "/redirect").sendAsync();
        Stack.TIME.setAhead(Duration.ofSeconds(5));
        desk.open();

        assertThat(List.of(first.join(), second.join()))
                .extracting(FormsIT::target)
                .containsOnly("/orders/1");
        assertThat(desk.runs()).isOne();
    }

    @OnBothStacks
    void secondClickGetsTheRedirectAndALaterPostAPage(Stack stack) {
        post(stack.http(), "/redirect").send();
        Stack.TIME.setAhead(Duration.ofMillis(1900));
        assertThat(target(post(stack.other(), "/redirect").send())).isEqualTo("/orders/1");

        Stack.TIME.setAhead(Duration.ofMillis(2100));
        Response page = post(stack.other(), "/redirect").send();
        assertPage(page, 409, "What you sent first stands", "can be sent again 10 minutes after");
        assertThat(page.text()).containsPattern("quote this reference: [\\w.-]{10,}");
        assertThat(post(stack.http(), "/redirect")
                        .header("Accept-Language", "zh-CN")
                        .send()
                        .text())
                .contains("lang=\"zh\"", "首次提交仍然有效", "10 分钟");
        assertThat(desk.runs()).isOne();
    }

    @OnBothStacks
    void onlyARedirectIsGivenAgainAndOnlyToABrowser(Stack stack) {
        assertRan(post(stack.http(), "/view").send());
        assertPage(post(stack.http(), "/view").send(), 409, "already sent");

        post(stack.http(), "/redirect").send();
        assertProblem(stack.http().post("/redirect").form(fields).send(), 409, "duplicate");
    }

    @OnBothStacks
    void anotherVisitorAtTheAddressIsNotGivenTheRedirect(Stack stack) {
        post(stack.http(), "/redirect").header("X-Visitor", "ann").send();

        assertPage(post(stack.http(), "/redirect").header("X-Visitor", "bob").send(), 409, "already sent");
    }

    @Test
    void rejectModeRefusesASecondClick() {
        post(tomcat(), "/strict").send();

        assertPage(post(tomcat(), "/strict").send(), 409, "already sent");
    }

    @Test
    void secondClickWithoutTheFirstOnesCookieGetsTheMessagesButNotTheSession() {
        Response first = post(tomcat(), "/owners/new").send();
        Response second = post(Stack.TOMCAT.other(), "/owners/new").send();

        assertThat(target(second)).isEqualTo("/saved/1");
        assertThat(cookies(second)).startsWith("JSESSIONID=");
        assertThat(cookies(first)).doesNotContain(cookies(second));
        assertThat(follow(Stack.TOMCAT.other(), cookies(second))).isEqualTo("saved-1 Notice[text=welcome] true");

        Http.Request third = post(Stack.TOMCAT.other(), "/owners/new").header("Cookie", cookies(second));
        assertThat(target(third.send())).isEqualTo("/saved/1");
        assertThat(desk.runs()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"_ga=1", "lang=en", "JSESSIONID=0123456789ABCDEF0123456789ABCDEF"})
    void visitorWhoseFirstPostBeginsASessionStaysOneVisitor(String cookie) {
        String begun =
                cookies(post(tomcat(), "/owners/new").header("Cookie", cookie).send());
        String jar = cookie.startsWith("JSESSIONID") ? begun : cookie + "; " + begun;
        Http.Request again = post(tomcat(), "/owners/new").header("Cookie", jar);

        assertThat(target(again.send())).isEqualTo("/saved/1");
        assertThat(follow(tomcat(), jar)).startsWith("saved-1");
        assertThat(follow(tomcat(), jar)).as("the message shows once").startsWith("null");
        Stack.TIME.setAhead(Duration.ofSeconds(3));
        assertPage(again.send(), 409, "already sent");
        assertThat(desk.runs()).isOne();
    }

    @Test
    void sessionTellsItsVisitorApartInOtherPostsAndAfterALogin() {
        String jar = cookies(post(tomcat(), "/owners/new").send());
        String other = fields + "-2";

        assertRan(post(tomcat(), "/owners/new").form(other).send());
        assertRan(
                post(tomcat(), "/owners/new").form(other).header("Cookie", jar).send());
        tomcat().post("/own-login").header("Cookie", jar).send();
        assertRan(post(tomcat(), "/owners/new").header("Cookie", jar).send());
    }

    @Test
    void secondClickGetsTheRedirectThoughTheFirstHasChangedWhatIsLoaded() {
        post(unsecured.http(), "/visits/new").send();

        assertThat(target(post(unsecured.http(), "/visits/new").send())).isEqualTo("/saved/1");
        assertThat(desk.runs()).isOne();
    }

    @Test
    void underATokenTheRedirectIsGivenAtAnyTime() {
        String sent =
                fields + "&" + hiddenFields(tomcat().get("/pages/forms").send()).get("token");
        String jar = cookies(post(tomcat(), "/owners/7").form(sent).send());
        follow(tomcat(), jar);
        Stack.TIME.setAhead(Duration.ofMinutes(5));

        assertThat(target(post(tomcat(), "/owners/7")
                        .form(sent)
                        .header("Cookie", jar)
                        .send()))
                .isEqualTo("/saved/1");
        assertThat(follow(tomcat(), jar)).startsWith("saved-1");
        assertPage(
                post(tomcat(), "/owners/7")
                        .form("name=x&" + sent)
                        .header("Cookie", jar)
                        .send(),
                422,
                "not saved");
        Stack.TIME.setAhead(Duration.ofMinutes(11));
        assertPage(post(tomcat(), "/owners/7").form(sent).send(), 400, "expired");
        assertPage(post(tomcat(), "/owners/7").send(), 400, "reload the form");
        assertThat(desk.runs()).isOne();
    }

    @Test
    void equalPostUnderANewTokenIsANewOne() {
        String first = hiddenFields(tomcat().get("/pages/forms").send()).get("token");
        String jar =
                cookies(post(tomcat(), "/owners/7").form(fields + "&" + first).send());
        String second = hiddenFields(
                        tomcat().get("/pages/forms").header("Cookie", jar).send())
                .get("token");

        assertThat(target(post(tomcat(), "/owners/7")
                        .form(fields + "&" + second)
                        .header("Cookie", jar)
                        .send()))
                .isEqualTo("/saved/2");
    }

    @Test
    void applicationsOwnProcessorKeepsItsClassAndItsFields() {
        assertThat(unsecured.bean(Stamp.class).getExtraHiddenFields(new MockHttpServletRequest()))
                .containsOnlyKeys("stamp");
        assertThat(hiddenFields(unsecured.http().get("/pages/forms").send()).get("token"))
                .startsWith("stamp=1&idempotentFormToken=");
    }

    @Test
    void secondClickIsNotGivenTheSessionIdInTheFirstOnesAddress() {
        assertThat(post(unsecured.http(), "/owners/new").send().header("Location"))
                .contains("/saved/1;jsessionid=");
        assertThat(post(unsecured.http(), "/owners/new").send().header("Location"))
                .endsWith("/saved/1");
    }

    @Test
    void tokenThatTheApplicationSendsOutranksTheFormsOwn() {
        String own = "&idempotentToken=" + issue() + "&";
        for (int click = 0; click < 2; click++) {
            String added = hiddenFields(tomcat().get("/pages/forms").send()).get("token");
            assertThat(target(post(tomcat(), "/owners/7")
                            .form(fields + own + added)
                            .send()))
                    .isEqualTo("/saved/1");
        }
    }

    @Test
    void serviceThatSpendsATokenKnowsItsVisitorWithTheNewSession() {
        String sent = "token=" + issue();
        String jar = cookies(post(tomcat(), "/registrations").form(sent).send());

        assertThat(target(post(tomcat(), "/registrations")
                        .form(sent)
                        .header("Cookie", jar)
                        .send()))
                .isEqualTo("/saved/1");
    }

    @Test
    void formsOfTokenHandlersGetATokenBesideTheCsrfField() {
        try (App app = Stack.TOMCAT
                .of(OwnerPages.class, OwnerPages.Register.class, Csrf.class)
                .with(Feature.THYMELEAF, Feature.SECURITY)
                .property("server.servlet.context-path", "/clinic")
                .property("server.servlet.session.tracking-modes", "cookie")
                .start()) {
            Response page = app.http().get("/clinic/pages/forms").send();
            Map<String, String> forms = hiddenFields(page);

            assertThat(forms.get("token")).matches("_csrf=[^&]+&idempotentFormToken=[^&]+");
            assertThat(forms.get("relative")).contains("idempotentFormToken").isNotEqualTo(forms.get("token"));
            assertThat(List.of(forms.get("bare"), forms.get("foreign"))).allMatch(form -> form.matches("_csrf=[^&]+"));
            assertThat(List.of(forms.get("search"), forms.get("here"))).containsOnly("");
            assertThat(forms.get("plain")).as("no th:action").matches("idempotentFormToken=[^&]+");
            assertThat(hiddenFields(app.http().get("/clinic/owners/5").send()).get("here"))
                    .startsWith("idempotentFormToken=");
            assertRan(post(app.http(), "/clinic/owners/7")
                    .form(fields + "&" + forms.get("token"))
                    .header("Cookie", cookies(page))
                    .send());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"callable", "deferred"})
    void duplicateOfAServiceIsNotTakenForTheHandlersOwn(String kind) {
        Stack.TOMCAT.app().bean(OwnerPages.Register.class).once(key);

        assertProblem(tomcat().post("/registrations/" + kind).form(fields).send(), 422, "conflict");
    }

    @Component("requestDataValueProcessor")
    static class Stamp implements RequestDataValueProcessor {

        @Override
        public String processAction(HttpServletRequest request, String action, String method) {
            return action;
        }

        @Override
        public String processFormFieldValue(HttpServletRequest request, String name, String value, String type) {
            return value;
        }

        @Override
        public Map<String, String> getExtraHiddenFields(HttpServletRequest request) {
            return Map.of("stamp", "1");
        }

        @Override
        public String processUrl(HttpServletRequest request, String url) {
            return url;
        }
    }

    static class Csrf {

        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return http.build();
        }
    }

    private static Http tomcat() {
        return Stack.TOMCAT.http();
    }

    private static String issue() {
        return Stack.TOMCAT.app().bean(IdempotentTokenService.class).issue();
    }

    private Http.Request post(Http http, String path) {
        return http.post(path).header("Accept", PAGE).form(fields);
    }

    private static String follow(Http http, String cookies) {
        return http.get("/saved/1").header("Cookie", cookies).send().text();
    }

    private static String target(Response redirect) {
        assertThat(redirect.status()).as("%s", redirect).isIn(302, 303);
        return URI.create(redirect.header("Location")).getPath().replaceFirst(";.*", "");
    }

    private static String cookies(Response response) {
        return response.headers().allValues("Set-Cookie").stream()
                .map(line -> line.replaceFirst(";.*", ""))
                .collect(Collectors.joining("; "));
    }

    /** For each form's id, its hidden fields as a browser would send them. */
    private static Map<String, String> hiddenFields(Response page) {
        return Pattern.compile("<form id=\"(\\w+)\"(.*)")
                .matcher(page.text())
                .results()
                .collect(Collectors.toMap(
                        form -> form.group(1),
                        form -> Pattern.compile("name=\"(\\w+)\"[^>]* value=\"([^\"]+)\"")
                                .matcher(form.group(2))
                                .results()
                                .map(field -> field.group(1) + "=" + field.group(2))
                                .collect(Collectors.joining("&"))));
    }

    private static void assertPage(Response page, int status, String... words) {
        assertThat(page.status()).as("%s", page).isEqualTo(status);
        assertThat(page.header("Content-Type")).startsWith("text/html");
        assertThat(page.text()).contains(words);
    }
}
