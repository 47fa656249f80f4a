package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.aop.GuardedMethod;
import dev.forge.idempotent.call.Body;
import dev.forge.idempotent.call.Entry;
import dev.forge.idempotent.call.Execution;
import dev.forge.idempotent.key.Request;
import dev.forge.idempotent.store.Futures;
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
final class IncomingCall implements Request, Entry {
    private static final ThreadLocal<@Nullable IncomingCall> CURRENT = new ThreadLocal<>();

    private final Invoker<?> invoker;
    private final Invocation invocation;
    /** Read now, because a call that the service makes writes over it. */
    private final @Nullable InetSocketAddress consumer =
            RpcContext.getServiceContext().getRemoteAddress();

    /** The guarded call that was already running, where consumer and provider share a thread. */
    private final @Nullable Execution outer = Execution.innermost();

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

    /** Whether this is the method that was called. Those that it calls in turn have keys of their own. */
    boolean isFor(GuardedMethod method) {
        Execution running = Execution.innermost();
        return invoker.getInterface().isAssignableFrom(method.beanClass())
                && method.method().getName().equalsIgnoreCase(invocation.getMethodName())
                && (running == null || running == outer);
    }

    /** The body, with this thread's attachments wherever it runs. */
    Body carry(Body body) {
        RpcContext.RestoreContext attachments = new RpcContext.RestoreContext();
        return () -> {
            if (CURRENT.get() == this) {
                return body.run();
            }
            IncomingCall before = swap(this);
            attachments.restore();
            try {
                return body.run();
            } finally {
                RpcContext.removeContext();
                swap(before);
            }
        };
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
    public CompletableFuture<?> returned(Execution execution, @Nullable Object value) {
        RpcServiceContext context = RpcContext.getServiceContext();
        if (CURRENT.get() == this
                && context.isAsyncStarted()
                && context.getAsyncContext() instanceof AsyncContextImpl async) {
            execution.work().goesOn();
            async.getInternalFuture()
                    .handle((result, failure) ->
                            failure == null ? execution.settle(result) : execution.threw(Futures.cause(failure)));
            return CompletableFuture.completedFuture(true);
        }
        return execution.settle(value);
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
