package dev.forge.idempotent.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.jayway.jsonpath.JsonPath;
import dev.forge.idempotent.test.server.Machine;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Requests to one application: {@code http.post("/orders").header("X-User-Id", "1").json("{}").send()}. */
public record Http(int port) {

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public URI uri(String path) {
        return URI.create("http://" + Machine.LOOPBACK + ":" + port + path);
    }

    public Request get(String path) {
        return request("GET", path);
    }

    public Request post(String path) {
        return request("POST", path);
    }

    public Request request(String method, String path) {
        return new Request(method, uri(path));
    }

    /** Can be sent any number of times. */
    public static final class Request {

        private final String method;
        private final HttpRequest.Builder request;

        private Request(String method, URI uri) {
            this.method = method;
            request = HttpRequest.newBuilder(uri)
                    .method(method, BodyPublishers.noBody())
                    .timeout(Duration.ofMinutes(1));
        }

        /** Adds a header; a second call with the same name repeats it. */
        public Request header(String name, String value) {
            request.header(name, value);
            return this;
        }

        public Request timeout(Duration timeout) {
            request.timeout(timeout);
            return this;
        }

        public Request json(String body) {
            return body("application/json", BodyPublishers.ofString(body));
        }

        public Request form(String encoded) {
            return body("application/x-www-form-urlencoded", BodyPublishers.ofString(encoded));
        }

        public Request body(String contentType, BodyPublisher body) {
            request.setHeader("Content-Type", contentType).method(method, body);
            return this;
        }

        public Response send() {
            return sendAsync().join();
        }

        public CompletableFuture<Response> sendAsync() {
            return CLIENT.sendAsync(request.build(), BodyHandlers.ofByteArray())
                    .thenApply(response -> new Response(response.statusCode(), response.headers(), response.body()));
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Responses are compared by their parts.
    public record Response(int status, HttpHeaders headers, byte[] bytes) {

        /** The header's first value, or null. */
        public String header(String name) {
            return headers.firstValue(name).orElse(null);
        }

        public String text() {
            return new String(bytes, UTF_8);
        }

        /** A value of the JSON body, such as {@code $.code}. */
        public Object json(String path) {
            return JsonPath.read(text(), path);
        }

        @Override
        public String toString() {
            return status + " " + text();
        }
    }
}
