package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.http.HttpHeaders;

/** Each test has a key and a user of its own, and starts with no runs. */
abstract class WebTest {

    static final String KEY = "Idempotency-Key";
    static final String REPLAYED = "Idempotent-Replayed";

    final Desk desk = Stack.DESK;
    final String key = UUID.randomUUID().toString();
    final String user = "user-" + key;

    @BeforeEach
    @AfterEach
    void reset() {
        desk.reset();
        Stack.CAUGHT.clear();
        Stack.TIME.setAhead(Duration.ZERO);
    }

    Http.Request keyed(Http http, String path) {
        return http.post(path).header(KEY, key);
    }

    Http.Request asUser(Http http, String path) {
        return as(user, http.post(path));
    }

    static Http.Request as(String user, Http.Request request) {
        return request.header(
                "Authorization", "Basic " + HttpHeaders.encodeBasicAuth(user, "any", StandardCharsets.UTF_8));
    }

    /** Sends requests at once, to the two instances in turn. */
    static List<Response> storm(Stack stack, int count, Function<Http, Http.Request> request) {
        List<Http> instances = List.of(stack.http(), stack.other());
        return IntStream.range(0, count)
                .mapToObj(i -> request.apply(instances.get(i % 2)).sendAsync())
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
    }

    static void assertRan(Response response) {
        assertThat(response.status()).as("%s", response).isLessThan(400);
        assertThat(response.header(REPLAYED)).isNull();
    }

    static void assertReplays(Response first, Response again) {
        assertThat(first.header(REPLAYED)).isNull();
        assertThat(again.header(REPLAYED)).as("%s after %s", again, first).isEqualTo("true");
        assertThat(again.status()).isEqualTo(first.status());
        assertThat(again.bytes()).isEqualTo(first.bytes());
        assertThat(lasting(again)).isEqualTo(lasting(first));
        assertThat(again.header("Set-Cookie")).isNull();
    }

    static void assertProblem(Response response, int status, String code) {
        assertThat(response.status()).as("%s", response).isEqualTo(status);
        assertThat(response.header("Content-Type")).isEqualTo("application/problem+json");
        assertThat(response.json("$.code")).isEqualTo(code);
        assertThat(response.json("$.status")).isEqualTo(status);
    }

    private static Map<String, List<String>> lasting(Response response) {
        Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        headers.putAll(response.headers().map());
        List.of("Date", "Set-Cookie", "X-Request-Id", REPLAYED).forEach(headers::remove);
        return headers;
    }
}
