package dev.forge.idempotent.rpc.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.rpc.Attempt;
import dev.forge.idempotent.rpc.OutgoingCall;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.json.JsonParseException;
import org.springframework.boot.json.JsonParserFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * Makes one HTTP client send an {@code Idempotency-Key} with each call, and throw a refusal as an
 * {@link IdempotentException}. A key that the caller set is kept.
 *
 * <pre>{@code RestClient bank = builder.baseUrl(url).apply(IdempotentHttp::restClient).build();}</pre>
 *
 * <p>A call has the same key in each attempt of a method with {@code @Retryable} or Resilience4j's {@code @Retry}.
 */
public final class IdempotentHttp {

    /** The server takes a key from this header too, so a call that has it is given no other. */
    public static final String ALTERNATE_HEADER = ClientKey.ALTERNATE_HEADER;

    private IdempotentHttp() {}

    /** Apply it after any interceptor that sets keys. */
    public static void restClient(RestClient.Builder builder) {
        KeyInterceptor.addTo(builder);
    }

    /**
     * Apply it after any filter that sets keys. Each subscription to one request's publisher sends the same key, so
     * {@code retryWhen} repeats the call and does not make another.
     */
    public static void webClient(WebClient.Builder builder) {
        KeyFilter.addTo(builder);
    }

    /**
     * For another kind of client: the key of a call that this thread is about to make. It is new for each call, and the
     * same for that call in each attempt of a retried method.
     */
    public static UUID keyFor(String httpMethod, String path) {
        Attempt.follow();
        return OutgoingCall.keyFor(httpMethod + " " + path);
    }

    /** For another kind of client: whether a response can be a refusal, so that its body is worth reading. */
    public static boolean mayBeRefusal(int status, @Nullable String contentType) {
        return contentType != null
                && contentType.startsWith("application/problem+json")
                && Arrays.stream(ErrorCode.values()).anyMatch(error -> error.httpStatus() == status);
    }

    /** For another kind of client: the refusal in such a response, unless it is another problem. */
    public static Optional<IdempotentException> refusal(int status, byte[] body) {
        try {
            Map<String, Object> problem = JsonParserFactory.getJsonParser().parseMap(new String(body, UTF_8));
            return ErrorCode.of(String.valueOf(problem.get("code")))
                    .filter(error -> error.httpStatus() == status)
                    .map(error -> error.exception(Objects.toString(problem.get("detail"), error.code()))
                            .withReference(Objects.toString(problem.get("reference"), null)));
        } catch (JsonParseException notOurs) {
            return Optional.empty();
        }
    }
}
