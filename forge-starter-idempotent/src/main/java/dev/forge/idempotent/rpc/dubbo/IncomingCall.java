package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.support.Futures;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.dubbo.rpc.AsyncContextImpl;
import org.apache.dubbo.rpc.Constants;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.RpcContext;
import org.apache.dubbo.rpc.RpcServiceContext;
import org.jspecify.annotations.Nullable;

/** The call that a provider's thread serves. Its attachments count as a request's headers do. */
final class IncomingCall implements Request, EntryPoint {
    private static final ThreadLocal<@Nullable IncomingCall> CURRENT = new ThreadLocal<>();

    private final Invoker<?> invoker;
    private final Invocation invocation;
    /** Read now, because a call that the service makes writes over it. */
    private final @Nullable InetSocketAddress consumer =
            RpcContext.getServiceContext().getRemoteAddress();

    /** The guarded call that was already running, where consumer and provider share a thread. */
    private final @Nullable Completion outer = Completion.innermost();

    private volatile RpcContext.@Nullable RestoreContext attachments;

    IncomingCall(Invoker<?> invoker, Invocation invocation) {
        this.invoker = invoker;
        this.invocation = invocation;
    }

    static @Nullable IncomingCall current() {
        return CURRENT.get();
    }

    /** Makes a call the current one, and returns the one that was. */
    static @Nullable IncomingCall swap(@Nullable IncomingCall call) {
        IncomingCall previous = CURRENT.get();
        CURRENT.set(call);
        return previous;
    }

    /** Whether this is the method that the consumer called. Guarded methods further in must not take its key. */
    boolean isFor(GuardedMethod method) {
        Completion running = Completion.innermost();
        return invoker.getInterface().isAssignableFrom(method.beanClass())
                && method.method().getName().equalsIgnoreCase(invocation.getMethodName())
                && (running == null || running == outer);
    }

    /** A duplicate that takes over from a failed call starts the method on another thread, which needs these too. */
    void keepAttachments() {
        attachments = new RpcContext.RestoreContext();
    }

    @Override
    public @Nullable Object around(dev.forge.idempotent.spi.Invocation method) throws Throwable {
        if (attachments == null || CURRENT.get() == this) {
            return method.run();
        }
        IncomingCall before = swap(this);
        attachments.restore();
        try {
            return method.run();
        } finally {
            RpcContext.removeContext();
            swap(before);
        }
    }

    @Override
    public Request request() {
        return this;
    }

    @Override
    public List<String> clientKeys() {
        return headers(Attachments.KEY);
    }

    @Override
    public @Nullable String token() {
        List<String> inHeader = headers(IdempotentTokenService.HEADER);
        List<String> tokens = inHeader.isEmpty() ? headers(IdempotentTokenService.PARAMETER) : inHeader;
        return tokens.isEmpty() ? null : tokens.get(0);
    }

    /** After {@code RpcContext.startAsync()} the method's value means nothing, and the result is written later. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // An ending never fails.
    public CompletableFuture<?> returned(Completion completion, @Nullable Object value) {
        RpcServiceContext context = RpcContext.getServiceContext();
        if (CURRENT.get() == this
                && context.isAsyncStarted()
                && context.getAsyncContext() instanceof AsyncContextImpl async) {
            completion.goesOn();
            async.getInternalFuture()
                    .handle((result, failure) ->
                            failure == null ? completion.endWith(result) : completion.threw(Futures.cause(failure)));
            return Futures.NOW;
        }
        return completion.endWith(value);
    }

    /** Dubbo's own {@code token} is no user's credential: it is the provider's, and can differ on a retry. */
    @Override
    public List<String> headers(String name) {
        return Constants.TOKEN_KEY.equals(name) ? List.of() : Attachments.named(name, invocation);
    }

    @Override
    public @Nullable Object attribute(String name) {
        return invocation.get(name);
    }

    @Override
    public @Nullable String address() {
        return consumer == null ? null : consumer.getHostString();
    }

    @Override
    public Object target() {
        return invoker.getUrl().getServiceKey() + "#" + invocation.getMethodName();
    }
}
