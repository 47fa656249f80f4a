package dev.forge.idempotent.rpc.feign;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import feign.Response;
import feign.RetryableException;
import feign.Util;
import feign.codec.ErrorDecoder;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.json.JsonParseException;
import org.springframework.boot.json.JsonParserFactory;

/** Reads our problem details back into exceptions. Only those that may pass in a moment can be retried. */
record RefusalDecoder(ErrorDecoder others) implements ErrorDecoder {
    @Override
    public Exception decode(String method, Response response) {
        if (response.body() == null
                || header("Content-Type", response).stream()
                        .noneMatch(type -> type.startsWith("application/problem+json"))) {
            return others.decode(method, response);
        }
        byte[] body;
        try {
            body = Util.toByteArray(response.body().asInputStream());
        } catch (IOException cutShort) {
            return others.decode(method, response);
        }
        return refusal(body, response.status())
                .<Exception>map(refusal -> refusal.error().isTransient() ? retryable(refusal, response) : refusal)
                .orElseGet(() ->
                        others.decode(method, response.toBuilder().body(body).build()));
    }

    private static Optional<IdempotentException> refusal(byte[] body, int status) {
        try {
            Map<String, Object> problem = JsonParserFactory.getJsonParser().parseMap(new String(body, UTF_8));
            return ErrorCode.of(String.valueOf(problem.get("code")))
                    .filter(error -> error.httpStatus() == status)
                    .map(error -> error.exception(Objects.toString(problem.get("detail"), error.code())));
        } catch (JsonParseException notOurs) {
            return Optional.empty();
        }
    }

    private static RetryableException retryable(IdempotentException refusal, Response response) {
        return new RetryableException(
                response.status(),
                refusal.getMessage(),
                response.request().httpMethod(),
                refusal,
                retryAt(response),
                response.request());
    }

    private static @Nullable Long retryAt(Response response) {
        return header("Retry-After", response).stream()
                .filter(seconds -> seconds.matches("\\d{1,9}"))
                .findFirst()
                .map(seconds -> System.currentTimeMillis() + 1000 * Long.parseLong(seconds))
                .orElse(null);
    }

    private static Collection<String> header(String name, Response response) {
        return response.headers().getOrDefault(name, List.of());
    }
}
