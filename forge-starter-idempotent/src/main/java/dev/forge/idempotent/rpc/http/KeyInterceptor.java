package dev.forge.idempotent.rpc.http;

import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.rpc.Attempt;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.web.client.RestClient;

/** The keys and refusals of a {@code RestClient}. */
final class KeyInterceptor implements ClientHttpRequestInterceptor {

    /** Far more than any refusal takes. */
    private static final int MAX_REFUSAL_BYTES = 64 * 1024;

    private static final KeyInterceptor FOR_ALL = new KeyInterceptor();

    private static final ClientHttpRequestInterceptor FOR_MARKED =
            (request, body, execution) -> request.getAttributes().containsKey(SharedInterfaces.MARKED)
                    ? FOR_ALL.intercept(request, body, execution)
                    : execution.execute(request, body);

    static void addTo(RestClient.Builder builder) {
        Attempt.follow();
        builder.requestInterceptors(all -> all.remove(FOR_MARKED)).requestInterceptor(FOR_ALL);
    }

    static void addForMarked(RestClient.Builder builder) {
        Attempt.follow();
        builder.defaultRequest(request -> request.attributes(SharedInterfaces::moveMarkTo))
                .requestInterceptors(all -> {
                    all.remove(FOR_MARKED);
                    if (!all.contains(FOR_ALL)) {
                        all.add(FOR_MARKED);
                    }
                });
    }

    /** Sets a generated key as a structured field's string, or checks the caller's own. */
    static void ensureKey(HttpHeaders headers, Supplier<UUID> generated) {
        String own = headers.getFirst(ClientKey.HEADER);
        if (own == null) {
            own = headers.getFirst(IdempotentHttp.ALTERNATE_HEADER);
        }
        if (own == null) {
            headers.set(ClientKey.HEADER, "\"" + generated.get() + "\"");
        } else {
            // Some HTTP clients send '?' for a character that they cannot encode, which makes two keys one.
            ClientKey.parse(List.of(own));
        }
    }

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        ensureKey(
                request.getHeaders(),
                () -> IdempotentHttp.keyFor(
                        request.getMethod().name(), request.getURI().getRawPath()));
        ClientHttpResponse response = execution.execute(request, body);
        try {
            return unlessRefusal(response);
        } catch (IOException | RuntimeException failure) {
            response.close();
            throw failure;
        }
    }

    private static ClientHttpResponse unlessRefusal(ClientHttpResponse response) throws IOException {
        int status = response.getStatusCode().value();
        if (!IdempotentHttp.mayBeRefusal(status, response.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE))) {
            return response;
        }
        InputStream body = response.getBody();
        byte[] start = body.readNBytes(MAX_REFUSAL_BYTES);
        IdempotentHttp.refusal(status, start).ifPresent(refusal -> {
            throw refusal;
        });
        return new Unread(response, new SequenceInputStream(new ByteArrayInputStream(start), body));
    }

    /** A response whose body is whole again, for the client's own handlers. */
    private record Unread(ClientHttpResponse response, InputStream body) implements ClientHttpResponse {

        @Override
        public HttpStatusCode getStatusCode() throws IOException {
            return response.getStatusCode();
        }

        @Override
        public String getStatusText() throws IOException {
            return response.getStatusText();
        }

        @Override
        public HttpHeaders getHeaders() {
            return response.getHeaders();
        }

        @Override
        public InputStream getBody() {
            return body;
        }

        @Override
        public void close() {
            response.close();
        }
    }
}
