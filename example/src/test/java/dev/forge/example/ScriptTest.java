package dev.forge.example;

import static dev.forge.fixture.ScriptFixture.Fault.GATEWAY_TIMEOUT;
import static dev.forge.fixture.ScriptFixture.Fault.IN_PROGRESS;
import static dev.forge.fixture.ScriptFixture.Fault.LONG_WAIT;
import static dev.forge.fixture.ScriptFixture.Fault.LOST;
import static dev.forge.fixture.ScriptFixture.Fault.STORE_UNAVAILABLE;
import static dev.forge.fixture.ScriptFixture.Fault.UNAUTHORIZED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.fixture.ScriptFixture;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;

/** The starter's module for scripts, loaded from its jar into Chromium, under fetch and under axios. */
@ParameterizedClass
@ValueSource(strings = {"fetch", "axios"})
class ScriptTest extends RunningService {

    /**
     * {@code client(options)} gives a function that posts, and tells the run that answered, the refusal, the status or the
     * error's name. The clock stands still until a test calls {@code later()}.
     */
    private static final String PRELUDE = """
            const { idempotentFetch, idempotentAdapter, refusalOf } = await import("/webjars/forge-idempotent/idempotent.js");
            const axios = (await import("/webjars/axios/1.20.0/dist/esm/axios.min.js")).default;
            let now = Date.now();
            Date.now = () => now;
            const later = (time = 60_000) => { now += time; };
            const viaFetch = (options) => {
              const send = idempotentFetch(options);
              return async (body, { path = "/api/json", headers, signal } = {}) => {
                const content = body instanceof FormData
                  ? { body, headers }
                  : { body: JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers } };
                const response = await send(path, { method: "POST", signal, ...content });
                if (!response.ok) throw response;
                return response.text();
              };
            };
            const viaAxios = (options) => {
              const http = axios.create({ baseURL: "/api", adapter: idempotentAdapter(axios, options) });
              return async (body, { path = "/api/json", ...config } = {}) =>
                String((await http.post(path.slice(4), body, config)).data);
            };
            const client = (options) => {
              const post = (LIBRARY === "fetch" ? viaFetch : viaAxios)({ moment: 60_000, ...options });
              return (...request) => post(...request).catch(async (failure) => {
                const refusal = await refusalOf(failure);
                return refusal ? `${refusal.code}: ${refusal.message}` : String(failure.status ?? "failed");
              });
            };
            const post = client();
            """;

    private static Browser browser;

    private final String library;

    @Autowired
    private ScriptFixture api;

    ScriptTest(String library) {
        this.library = library;
    }

    @BeforeAll
    static void openBrowser() {
        browser = new Browser(true, 800, 600);
    }

    @AfterAll
    static void closeBrowser() {
        if (browser != null) {
            browser.close();
        }
    }

    @BeforeEach
    void openPage() {
        api.begin();
        browser.open(url("/missing"));
        browser.run("sessionStorage.clear()");
    }

    @Test
    void clicksShareAKeyWhileOneIsUnderWayAndForAMomentAfter() {
        assertThat(run("""
                        const answers = await Promise.all([post([1]), post([1])]);
                        later(59_000);
                        answers.push(await post([1]));
                        later(1_000);
                        return [...answers, await post([1])];
                        """)).isEqualTo(List.of("1", "1", "1", "2"));
    }

    @Test
    void settingCanBeChangedAndChangedBack() {
        assertThat(run("""
                        const answers = [];
                        for (const roles of [[1], [1, 5], [1]]) {
                          answers.push(await post(roles));
                          later();
                        }
                        return answers;
                        """)).isEqualTo(List.of("1", "2", "3"));
    }

    @Test
    void keyIsRemovedFromStorageWhenItsMomentIsOver() {
        assertThat(run("""
                        await client({ moment: 0 })([1]);
                        await new Promise((resolve) => setTimeout(resolve));
                        return sessionStorage.length;
                        """)).isEqualTo(0L);
    }

    @Test
    void uploadsAreComparedByContent() {
        assertThat(run("""
                        const upload = (text) => {
                          const form = new FormData();
                          form.set("file", new File([text], "a.txt"));
                          return post(form, { path: "/api/upload" });
                        };
                        return [await upload("one"), await upload("one"), await upload("two")];
                        """)).isEqualTo(List.of("1", "1", "2"));
    }

    @Test
    void lostResponsesAndPassingRefusalsAreRetriedWithTheKey() {
        api.begin(LOST, GATEWAY_TIMEOUT, STORE_UNAVAILABLE, IN_PROGRESS);

        assertThat(run("return post([1])")).isEqualTo("1");
        assertThat(api.keys()).hasSize(5).containsOnly(api.keys().get(0));
    }

    @Test
    void longRetryAfterIsLeftToTheCaller() {
        api.begin(LONG_WAIT);

        assertThat(run("return post([1])")).asString().startsWith("store_unavailable");
        assertThat(api.keys()).hasSize(1);
    }

    @Test
    void unknownOutcomeKeepsItsKeyThroughAReloadAndOtherErrors() {
        api.begin(LOST, UNAUTHORIZED);
        assertThat(run("return client({ retries: 0 })([1])")).isEqualTo("failed");
        browser.reload();

        assertThat(run("""
                        const answers = [];
                        for (let click = 0; click < 3; click++) {
                          later();
                          answers.push(await post([1]));
                        }
                        return answers;
                        """)).isEqualTo(List.of("401", "1", "2"));
    }

    @Test
    void abortEndsTheRetries() {
        api.begin(IN_PROGRESS, IN_PROGRESS, IN_PROGRESS, IN_PROGRESS, IN_PROGRESS, IN_PROGRESS);

        assertThat(run("return post([1], { signal: AbortSignal.timeout(200) })"))
                .isEqualTo("failed");
        assertThat(api.runs()).isZero();
    }

    @Test
    void callersOwnKeyIsKeptAndARefusalIsExplained() {
        assertThat(run("""
                        const headers = { "Idempotency-Key": "mine" };
                        return [await post([1], { headers }), await post([2], { headers })];
                        """))
                .isEqualTo(List.of("1", "conflict: This key has already been used for a different request."));
        assertThat(api.keys()).containsOnly("mine");
    }

    @Test
    void otherOriginsAndUnpickedRequestsGetNoKeyAndNoRetry() {
        api.begin(LOST, LOST);

        assertThat(run("""
                        return [
                          await client({ origins: ["https://api.example.com"] })([1]),
                          await client({ when: (url) => url.pathname !== "/api/json" })([2]),
                        ];
                        """)).isEqualTo(List.of("failed", "failed"));
        assertThat(api.keys()).containsExactly("none", "none");
    }

    /** As axios-retry does, an interceptor sends the config of a failed request again. */
    @Test
    void retryFromOutsideHasTheKeyUntilTheOutcomeIsKnown() {
        api.begin(LOST);

        assertThat(run("""
                        const http = axios.create({ adapter: idempotentAdapter(axios, { retries: 0 }) });
                        http.interceptors.response.use(null, (error) => http(error.config));
                        const first = await http.post("/api/json", [1]);
                        later();
                        return [first.data, (await http(first.config)).data];
                        """)).isEqualTo(List.of(1L, 2L));
        assertThat(Set.copyOf(api.keys())).hasSize(2);
    }

    private Object run(String script) {
        return browser.run("const LIBRARY = '" + library + "';" + PRELUDE + script);
    }
}
