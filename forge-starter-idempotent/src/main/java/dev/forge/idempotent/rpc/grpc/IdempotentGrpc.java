package dev.forge.idempotent.rpc.grpc;

import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.rpc.Attempt;
import dev.forge.idempotent.rpc.OutgoingCall;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.List;

/**
 * Makes one gRPC channel send an {@code idempotency-key} with each unary call, the same on each of gRPC's own retries
 * and hedged attempts and in each attempt of a method with {@code @Retryable}.
 * A refusal's status gets an {@link dev.forge.idempotent.IdempotentException} as its cause.
 *
 * <p>Add an instance to the channel's interceptors. Do not declare it as a {@code @GlobalClientInterceptor}, unless
 * every channel should send keys.
 */
public final class IdempotentGrpc implements ClientInterceptor {

    /** A key of your own, in place of a generated one: {@code stub.withOption(IdempotentGrpc.KEY, key)}. */
    public static final CallOptions.Key<String> KEY = CallOptions.Key.create(ClientKey.HEADER);

    private static final Metadata.Key<String> HEADER =
            Metadata.Key.of(ClientKey.HEADER, Metadata.ASCII_STRING_MARSHALLER);

    public IdempotentGrpc() {
        Attempt.follow();
    }

    /** Runs once for a call. gRPC makes its attempts further in, each with a copy of these headers. */
    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        if (method.getType() != MethodDescriptor.MethodType.UNARY) {
            return next.newCall(method, options);
        }
        String own = options.getOption(KEY);
        if (own != null) {
            // gRPC sends '?' for a character that it cannot encode, which makes two keys one.
            ClientKey.parse(List.of(own));
        }
        OutgoingCall call = new OutgoingCall();
        return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
            @Override
            public void start(Listener<A> listener, Metadata headers) {
                if (own != null || !headers.containsKey(HEADER)) {
                    headers.discardAll(HEADER);
                    headers.put(
                            HEADER,
                            own != null
                                    ? own.trim()
                                    : call.key(null, method.getFullMethodName()).toString());
                }
                super.start(readingRefusals(listener), headers);
            }
        };
    }

    private static <A> ClientCall.Listener<A> readingRefusals(ClientCall.Listener<A> listener) {
        return new SimpleForwardingClientCallListener<>(listener) {
            @Override
            public void onClose(Status status, Metadata trailers) {
                super.onClose(
                        RefusalStatus.read(status, trailers)
                                .map(status::withCause)
                                .orElse(status),
                        trailers);
            }
        };
    }
}
