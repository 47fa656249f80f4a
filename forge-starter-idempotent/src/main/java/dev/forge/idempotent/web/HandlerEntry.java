package dev.forge.idempotent.web;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.caller.Evidence;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.ReturnType;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.web.Recording.Loss;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.validation.Errors;
import org.springframework.web.ErrorResponse;

/** One request's call of its handler. */
public abstract class HandlerEntry implements EntryPoint {

    private static final int FIRST_ERROR = 400;

    private final Handler handler;
    private final RequestView request;
    private final @Nullable Object[] arguments;
    private final Recording recording;
    private volatile Recording replaying;

    protected HandlerEntry(Handler handler, RequestView request, @Nullable Object[] arguments, Recording recording) {
        this.handler = handler;
        this.request = request;
        this.arguments = arguments;
        this.recording = this.replaying = recording;
    }

    /** The status that the handler put on its response, or into a value that only this stack knows. */
    protected abstract int status(@Nullable Object value);

    /** Whether advice of the application's will see the value before it is written. */
    protected boolean isAdvised(@Nullable Object value) {
        return false;
    }

    /** False if a duplicate is refused unless {@link #toBytes} has kept a response for it. */
    protected boolean replaysAnyAnswer() {
        return true;
    }

    /** A response as it is stored; null if no duplicate is to have it. */
    protected byte @Nullable [] toBytes(Response response, Completion completion) throws IOException {
        return response.toBytes();
    }

    /** The answer to a duplicate, from what {@link #toBytes} made. */
    protected Response replayOf(byte[] stored, Call call) throws IOException {
        return Response.replayOf(stored);
    }

    /** Whether the call has a client's key, or needs one. */
    protected final boolean hasClientKey() {
        return !handler.method().hasBusinessKey()
                && (handler.method().annotation().source() == KeySource.HEADER
                        || handler.registry().properties().keyHeaders().stream()
                                .flatMap(name -> request.headers(name).stream())
                                .anyMatch(line -> !line.isBlank()));
    }

    /** Has a stored response sent by a filter further out, past those that it has been through already. */
    public final void replayThrough(Recording outer) {
        replaying = outer;
    }

    public final Handler handler() {
        return handler;
    }

    /** All of the handler's arguments, also those that do not count. */
    public final @Nullable Object[] arguments() {
        return arguments.clone();
    }

    @Override
    public final RequestView request() {
        return request;
    }

    @Override
    public final List<String> clientKeys() {
        IdempotentHttpProperties properties = handler.registry().properties();
        List<String> lines = ClientKey.in(properties.keyHeaders(), request::headers);
        if (lines.isEmpty() && handler.method().annotation().source() == KeySource.HEADER) {
            throw ClientKey.missing(properties.keyHeader());
        }
        return lines;
    }

    @Override
    public final String token() {
        String token = ClientKey.token(request.tokens());
        if (token == null) {
            throw ClientKey.explained(
                    ErrorCode.KEY_MISSING,
                    "This call needs a one-time token. Send it as " + IdempotentTokenService.HEADER + " or "
                            + IdempotentTokenService.PARAMETER + ".");
        }
        return token;
    }

    @Override
    public final @Nullable Object content(@Nullable Object selected) {
        return handler.arguments().content(arguments, request);
    }

    @Override
    public final @Nullable Object verbatim() {
        return handler.arguments().verbatim(arguments, request);
    }

    @Override
    public final @Nullable Object withoutState() {
        return handler.arguments().withoutState(arguments, request);
    }

    @Override
    public final @Nullable String route() {
        return handler.registry().routes().of(handler, request);
    }

    @Override
    public final void started(Completion completion) {
        if (completion.wantsResult() && handler.recordsResponse()) {
            recording.hold(handler.method().maxResultBytes());
        }
    }

    @Override
    public @Nullable Object around(Invocation method) throws Throwable {
        return request.asCurrent(method);
    }

    @Override
    public final boolean isFailure(@Nullable Object value) {
        if (!handler.method().annotation().unless().isBlank()) {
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
    public final boolean isSuccess(@Nullable Object value) {
        return chosenStatus(value) > HttpStatus.OK.value();
    }

    @Override
    public final @Nullable Object unwrapped(@Nullable Object value) {
        return HandlerArguments.bodyOf(value);
    }

    @Override
    public final boolean answersByValueAlone() {
        return handler.answersByValueAlone();
    }

    @Override
    public final @Nullable Object storable(@Nullable Object value) {
        if (!(value instanceof HttpEntity<?> entity)) {
            return value;
        }
        HttpHeaders kept = new HttpHeaders();
        List<String> dropped = new ArrayList<>();
        entity.getHeaders().forEach((name, values) -> {
            if (handler.registry().isCredential(name)) {
                dropped.add(name);
            } else {
                values.forEach(line -> kept.add(name, line));
            }
        });
        if (dropped.isEmpty()) {
            return value;
        }
        HttpStatusCode status = value instanceof ResponseEntity<?> response ? response.getStatusCode() : HttpStatus.OK;
        return ResponseEntity.status(status).headers(kept).body(entity.getBody());
    }

    @Override
    public CompletableFuture<?> returned(Completion completion, @Nullable Object value) {
        if (completion.isFailure(value)) {
            return completion.fail();
        }
        if (completion.ledgerDecision() != null) {
            recording.answerWithStoredValue();
        }
        if (!completion.wantsResult()) {
            return completion.succeed(Result.NONE);
        }
        if (handler.method().style() == ReturnType.Style.FLUX || Handler.isStream(value)) {
            return recording.giveUp(Loss.STREAMED).thenCompose(released -> completion.succeed(Result.NONE));
        }
        if (recording.isHolding() && replaysAnyAnswer() && answersByValueAlone() && isAdvised(value)) {
            // Advice may encrypt with this session's key, and may do so in the value itself. So that is stored first.
            Result unadvised = completion.tryToEncode(value, handler.valueType());
            if (unadvised.kind() != Result.Kind.NONE) {
                return completion.deferUntil(recording.rendering(), () -> unadvised);
            }
        }
        boolean choseError = chosenStatus(value) >= FIRST_ERROR;
        return recording.isHolding()
                ? completion.deferUntil(
                        recording.rendering(), () -> resultOf(recording.response(), completion, value, choseError))
                : completion.succeed(resultOf(null, completion, value, choseError));
    }

    /** What a call that is done leaves for its duplicates: its response if that shows its value, and else the value. */
    private Result resultOf(
            @Nullable Response response, Completion completion, @Nullable Object value, boolean choseError) {
        int status = response == null ? 0 : response.status();
        // These answer one request's conditions or range, or tell of a failure to render.
        boolean particular = status == HttpStatus.NOT_MODIFIED.value()
                || status == HttpStatus.PARTIAL_CONTENT.value()
                || (status >= FIRST_ERROR && !choseError);
        try {
            if (response != null && !particular) {
                byte[] bytes = toBytes(response.without(handler.registry()::isCredential), completion);
                // As a value, so that the application's codec can encrypt it.
                Result stored = bytes == null ? Result.NONE : completion.encode(bytes, byte[].class);
                Result kept = response.isBare() ? Evidence.strip(stored) : stored;
                return kept.kind() == Result.Kind.VALUE ? new Result(Result.Kind.RESPONSE, kept.bytes()) : kept;
            }
            if (!replaysAnyAnswer()) {
                return Result.NONE;
            }
            if (recording.loss() == Loss.NO_ROOM) {
                throw new IOException("the large responses on their way to the store take a sixteenth of the heap");
            }
            if (recording.loss() == Loss.TOO_LARGE) {
                throw new IOException("it is over idempotent.max-result-size, " + recording.limit() + " bytes");
            }
        } catch (IOException tooLarge) {
            return completion.notStored(tooLarge);
        }
        return recording.loss() == Loss.NOT_RENDERED && answersByValueAlone()
                ? completion.encode(value, handler.valueType())
                : Result.NONE;
    }

    @Override
    public @Nullable Object replay(Call call, Result result) {
        if (result.kind() == Result.Kind.RESPONSE) {
            Object stored = call.decode(new Result(Result.Kind.VALUE, result.bytes()), byte[].class);
            try {
                if (stored instanceof byte[] bytes
                        && replaying.answerWith(replayOf(bytes, call).without(handler.registry()::isCredential))) {
                    throw new Replayed();
                }
            } catch (IOException e) {
                throw call.unreadable(e);
            }
        }
        if (!replaysAnyAnswer()) {
            throw call.refusal(ErrorCode.DUPLICATE);
        }
        if (result.kind() == Result.Kind.RESPONSE || result.kind() == Result.Kind.NONE || !answersByValueAlone()) {
            throw call.refusal(ErrorCode.RESULT_UNAVAILABLE);
        }
        Object value = call.decode(result, handler.valueType());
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
}
