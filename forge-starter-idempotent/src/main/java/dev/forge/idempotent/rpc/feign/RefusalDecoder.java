package dev.forge.idempotent.rpc.feign;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.rpc.http.IdempotentHttp;
import feign.Response;
import feign.RetryableException;
import feign.Util;
import feign.codec.ErrorDecoder;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads our problem details back into exceptions. Only the transient ones are offered to the retryer. */
record RefusalDecoder(ErrorDecoder others) implements ErrorDecoder {
    @Override
    public Exception decode(String method, Response response) {
        if (response.body() == null
                || header("Content-Type", response).stream()
                        .noneMatch(type -> IdempotentHttp.mayBeRefusal(response.status(), type))) {
            return others.decode(method, response);
        }
        byte[] body;
        try {
            body = Util.toByteArray(response.body().asInputStream());
        } catch (IOException cutShort) {
            return others.decode(method, response);
        }
        return IdempotentHttp.refusal(response.status(), body)
                .<Exception>map(refusal -> refusal.error().isTransient() ? retryable(refusal, response) : refusal)
                .orElseGet(() ->
                        others.decode(method, response.toBuilder().body(body).build()));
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
