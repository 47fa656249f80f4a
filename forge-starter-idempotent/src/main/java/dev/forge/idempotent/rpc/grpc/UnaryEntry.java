package dev.forge.idempotent.rpc.grpc;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.spi.StoredRecord.Result;
import dev.forge.idempotent.support.Futures;
import io.grpc.Context;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One call of a unary method, which ends when the method has both returned and answered. */
final class UnaryEntry implements EntryPoint {

    private final @Nullable ServedCall served;
    private final HeldReply reply;
    private CompletableFuture<?> settled;

    /** {@code served} is null where the application's own code calls the method. */
    UnaryEntry(@Nullable ServedCall served, HeldReply reply) {
        this.served = served;
        this.reply = reply;
        this.settled = reply.answered;
    }

    @Override
    public @Nullable Request request() {
        return served;
    }

    @Override
    public List<String> clientKeys() {
        return headers(ClientKey.HEADER).stream().distinct().toList();
    }

    @Override
    public @Nullable String token() {
        return ClientKey.token(headers(IdempotentTokenService.HEADER));
    }

    private List<String> headers(String name) {
        return served == null ? List.of() : served.headers(name);
    }

    @Override
    public @Nullable String route() {
        return served == null ? null : served.target();
    }

    /** The request without the observer. Either can be missing, by {@code @IdempotentIgnore}. */
    @Override
    public @Nullable Object content(@Nullable Object arguments) {
        if (arguments instanceof List<?> both && both.size() == 2) {
            return both.get(0);
        }
        return arguments instanceof HeldReply ? null : arguments;
    }

    @Override
    public CompletableFuture<?> returned(Completion completion, @Nullable Object value) {
        completion.goesOn();
        boolean answered = reply.answered.isDone();
        settled = reply.answered.thenCompose(error ->
                CompletableFuture.allOf(error == null ? completion.endWith(reply.message()) : completion.threw(error)));
        return answered ? settled : Futures.NOW;
    }

    /** The method is void, so a call that throws after its commit must store the message that it had sent. */
    @Override
    public @Nullable Object storable(@Nullable Object value) {
        return reply.message();
    }

    @Override
    public @Nullable Object replay(Call call, Result result) {
        Object message = call.decode(result);
        if (message == null) {
            throw call.refusal(ErrorCode.RESULT_UNAVAILABLE);
        }
        if (served != null) {
            served.replayed = true;
        }
        reply.onNext(message);
        reply.onCompleted();
        return null;
    }

    /** Answers the client once the key is settled, and not on the store's I/O thread, which an interceptor could block. */
    @SuppressWarnings("FutureReturnValueIgnored") // Sending is the last step.
    void sendWhenSettled(Executor later) {
        if (settled.isDone()) {
            reply.send();
        } else {
            settled.thenRunAsync(Context.current().wrap(reply::send), later);
        }
    }
}
