package dev.forge.idempotent.web;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.aop.ReturnStyle;
import dev.forge.idempotent.call.Body;
import dev.forge.idempotent.call.Call;
import dev.forge.idempotent.call.Entry;
import dev.forge.idempotent.call.Execution;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.key.Request;
import dev.forge.idempotent.store.Result;
import dev.forge.idempotent.web.Recording.Loss;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.util.StringUtils;
import org.springframework.validation.Errors;
import org.springframework.web.ErrorResponse;

/** One request's call of its handler. */
public abstract class HandlerEntry implements Entry {

    private static final int FIRST_ERROR = 400;

    private final Handler handler;
    private final Incoming request;
    private final @Nullable Object[] arguments;
    private final Recording recording;

    protected HandlerEntry(Handler handler, Incoming request, @Nullable Object[] arguments, Recording recording) {
        this.handler = handler;
        this.request = request;
        this.arguments = arguments;
        this.recording = recording;
    }

    /** The status that the handler put on its response, or into a value that only this stack knows. */
    protected abstract int status(@Nullable Object value);

    @Override
    public final Request request() {
        return request;
    }

    @Override
    public final List<String> clientKeys() {
        return request.headers(ClientKey.HEADER);
    }

    /** A form's field is often left empty where a script sends the header. */
    @Override
    public final @Nullable String token() {
        List<String> sent = Stream.concat(
                        request.headers(IdempotentTokenService.HEADER).stream(),
                        request.parameters().getOrDefault(IdempotentTokenService.PARAMETER, List.of()).stream())
                .filter(StringUtils::hasText)
                .map(String::strip)
                .distinct()
                .toList();
        if (sent.size() > 1) {
            throw ErrorCode.KEY_INVALID.exception("Several different tokens were sent. Send one.");
        }
        return sent.isEmpty() ? null : sent.get(0);
    }

    @Override
    public final @Nullable Object content(@Nullable Object selected) {
        return handler.arguments().content(arguments, request);
    }

    @Override
    public final void started(Execution execution) {
        if (execution.wantsResult() && handler.recordsResponse()) {
            recording.hold(handler.results().maxBytes());
        }
    }

    @Override
    public @Nullable Object around(Body method) throws Throwable {
        return request.asCurrent(method);
    }

    @Override
    public final boolean isFailure(Execution execution, @Nullable Object value) {
        if (handler.method().operation().unless() != null) {
            return false;
        }
        for (Object argument : arguments) {
            if (argument instanceof Errors errors && errors.hasErrors()) {
                return true;
            }
        }
        return chosenStatus(value) >= FIRST_ERROR;
    }

    @Override
    public final boolean answersByValueAlone() {
        return handler.answersByValueAlone();
    }

    @Override
    public final @Nullable Object storable(@Nullable Object value) {
        if (!(value instanceof HttpEntity<?> entity) || entity.getHeaders().getFirst(HttpHeaders.SET_COOKIE) == null) {
            return value;
        }
        HttpHeaders kept = new HttpHeaders();
        entity.getHeaders().forEach((name, values) -> {
            if (!name.equalsIgnoreCase(HttpHeaders.SET_COOKIE)) {
                values.forEach(line -> kept.add(name, line));
            }
        });
        HttpStatusCode status = value instanceof ResponseEntity<?> response ? response.getStatusCode() : HttpStatus.OK;
        return ResponseEntity.status(status).headers(kept).body(entity.getBody());
    }

    @Override
    public CompletableFuture<?> returned(Execution execution, @Nullable Object value) {
        if (execution.isFailure(value)) {
            return execution.fail();
        }
        if (execution.wasDoneBefore()) {
            recording.answerWithStoredValue();
        }
        if (!execution.wantsResult()) {
            return execution.succeed(Result.NONE);
        }
        if (handler.method().style() == ReturnStyle.FLUX || Handler.isStream(value)) {
            return recording.giveUp(Loss.STREAMED).thenCompose(released -> execution.succeed(Result.NONE));
        }
        return recording.await(new Success(execution, value, chosenStatus(value) >= FIRST_ERROR));
    }

    @Override
    public @Nullable Object replay(Call call, Result result) {
        if (result.kind() == Result.Kind.RESPONSE) {
            Object stored = handler.results()
                    .decode(handler.ofBytes(), new Result(Result.Kind.VALUE, result.bytes()))
                    .map(decoded -> decoded.get(0))
                    .orElse(null);
            try {
                if (stored instanceof byte[] bytes && recording.answerWith(Response.replayOf(bytes))) {
                    throw new Replayed();
                }
            } catch (IOException e) {
                warn("cannot be read", e);
            }
            throw call.refusal(ErrorCode.RESULT_UNAVAILABLE);
        }
        boolean whole = result.kind() != Result.Kind.NONE && answersByValueAlone();
        Object value = handler.results()
                .decode(handler.ofValue(), result)
                .filter(decoded -> whole)
                .orElseThrow(() -> call.refusal(ErrorCode.RESULT_UNAVAILABLE))
                .get(0);
        recording.answerWithStoredValue();
        return storable(value);
    }

    private int chosenStatus(@Nullable Object value) {
        if (value instanceof ResponseEntity<?> entity) {
            return entity.getStatusCode().value();
        }
        if (value instanceof ErrorResponse error) {
            return error.getStatusCode().value();
        }
        return value instanceof ProblemDetail problem
                ? problem.getStatus()
                : Math.max(handler.declaredStatus(), status(value));
    }

    private void warn(String what, Throwable why) {
        handler.results().warn(handler.ofValue(), what + ", so its duplicates get result_unavailable", why);
    }

    /** A call that is done, whatever becomes of its response. */
    private final class Success implements Recording.Pending {

        private final Execution execution;
        private final @Nullable Object value;
        private final boolean choseError;

        Success(Execution execution, @Nullable Object value, boolean choseError) {
            this.execution = execution;
            this.value = value;
            this.choseError = choseError;
        }

        @Override
        public CompletableFuture<?> record(Response response) {
            int status = response.status();
            // These answer one request's conditions or range, or tell of a failure to render.
            boolean particular = status == HttpStatus.NOT_MODIFIED.value()
                    || status == HttpStatus.PARTIAL_CONTENT.value()
                    || (status >= FIRST_ERROR && !choseError);
            if (particular) {
                return without(Loss.NOT_RENDERED);
            }
            try {
                Result stored = handler.results().encode(handler.ofBytes(), response.toBytes());
                return execution.succeed(
                        stored.kind() == Result.Kind.VALUE ? new Result(Result.Kind.RESPONSE, stored.bytes()) : stored);
            } catch (IOException e) {
                warn("has a header that is too long to store", e);
                return execution.succeed(Result.NONE);
            }
        }

        @Override
        public CompletableFuture<?> without(Loss loss) {
            if (loss == Loss.TOO_LARGE) {
                warn(
                        "is not stored",
                        new IOException("it is over idempotent.max-result-size, " + recording.limit() + " bytes"));
            }
            boolean byValue = loss == Loss.NOT_RENDERED && answersByValueAlone();
            return execution.succeed(
                    byValue ? handler.results().encode(handler.ofValue(), storable(value)) : Result.NONE);
        }
    }
}
