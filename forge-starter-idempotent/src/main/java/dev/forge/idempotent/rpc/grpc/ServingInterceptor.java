package dev.forge.idempotent.rpc.grpc;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.aop.GuardedMethods;
import dev.forge.idempotent.support.Futures;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;

/**
 * Shows each incoming call to the guards, and sends the refusals of the guarded services that a method calls, whether
 * the method throws them or passes them to {@code onError}.
 */
final class ServingInterceptor implements ServerInterceptor, Ordered {

    private static final Metadata.Key<String> REPLAYED =
            Metadata.Key.of("idempotent-replayed", Metadata.ASCII_STRING_MARSHALLER);

    private final GuardedMethods guarded;

    ServingInterceptor(GuardedMethods guarded) {
        this.guarded = guarded;
    }

    /** Inside the application's exception handlers, since one that catches everything would hide a refusal. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        if (!guarded.isInUse()) {
            return next.startCall(call, headers);
        }
        ServedCall served = new ServedCall(call, headers);
        ServerCall<Q, A> answering = new SimpleForwardingServerCall<>(call) {
            @Override
            public void close(Status status, Metadata trailers) {
                if (served.replayed) {
                    trailers.put(REPLAYED, "true");
                }
                if (status.getCode() != Status.Code.UNKNOWN || !refuse(call, status.getCause())) {
                    super.close(status, trailers);
                }
            }
        };
        Context context = Context.current().withValue(ServedCall.CURRENT, served);
        return new SimpleForwardingServerCallListener<>(Contexts.interceptCall(context, answering, headers, next)) {
            /** This is where gRPC calls a method that takes one request. */
            @Override
            public void onHalfClose() {
                try {
                    super.onHalfClose();
                } catch (RuntimeException failure) {
                    if (!refuse(call, failure)) {
                        throw failure;
                    }
                }
            }
        };
    }

    /** Ends the call if the failure is a refusal, and tells whether it was. */
    private static boolean refuse(ServerCall<?, ?> call, @Nullable Throwable failure) {
        if (failure == null || !(Futures.cause(failure) instanceof IdempotentException refusal)) {
            return false;
        }
        StatusRuntimeException answer = RefusalStatus.of(refusal);
        call.close(answer.getStatus(), Objects.requireNonNull(answer.getTrailers()));
        return true;
    }
}
