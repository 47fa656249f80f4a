package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.aop.Adapter;
import dev.forge.idempotent.aop.Guard;
import dev.forge.idempotent.aop.GuardedMethod;
import dev.forge.idempotent.aop.ReturnStyle;
import dev.forge.idempotent.call.FutureCall;
import dev.forge.idempotent.key.Request;
import java.util.Arrays;
import org.apache.dubbo.common.stream.StreamObserver;
import org.jspecify.annotations.Nullable;

/** Gives a Dubbo service's method the key, the token and the caller that came with its call. */
public final class DubboAdapter implements Adapter, Request.Source {
    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        if (Arrays.stream(method.method().getParameterTypes()).anyMatch(StreamObserver.class::isAssignableFrom)) {
            throw new IllegalArgumentException("it answers through a StreamObserver, so its end cannot be seen. Guard"
                    + " a method that returns a value or a CompletableFuture.");
        }
        return (invocation, entry) -> {
            IncomingCall call = IncomingCall.current();
            if (call == null || !call.isFor(method)) {
                return next.invoke(invocation, entry);
            }
            // A duplicate that takes over from a failed call starts the method on another thread.
            return method.style() == ReturnStyle.FUTURE
                    ? FutureCall.run(
                            method.begin(invocation.getArguments(), call), call.carry(GuardedMethod.later(invocation)))
                    : next.invoke(invocation, call);
        };
    }

    @Override
    public @Nullable Request current() {
        return IncomingCall.current();
    }
}
