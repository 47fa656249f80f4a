package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.key.ClientKey;
import dev.forge.idempotent.support.Futures;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.dubbo.common.constants.CommonConstants;
import org.apache.dubbo.common.extension.Activate;
import org.apache.dubbo.rpc.AppResponse;
import org.apache.dubbo.rpc.AsyncRpcResult;
import org.apache.dubbo.rpc.BaseFilter;
import org.apache.dubbo.rpc.Filter;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Result;
import org.apache.dubbo.rpc.RpcContext;
import org.apache.dubbo.rpc.RpcException;
import org.apache.dubbo.rpc.cluster.filter.ClusterFilter;

/** The filters that Dubbo loads by name, in the order in which a call passes them. */
final class DubboFilters {

    private DubboFilters() {}

    /**
     * Gives each call that has no key a new one, on a reference with {@code filter = "idempotency-key"}. A cluster filter
     * runs once for all of a call's attempts, so they share it.
     */
    public static final class KeyFilter implements ClusterFilter {
        @Override
        public Result invoke(Invoker<?> invoker, Invocation invocation) {
            if (Attachments.named(Attachments.KEY, invocation).isEmpty()) {
                invocation.setAttachment(Attachments.KEY, UUID.randomUUID().toString());
            }
            return invoker.invoke(invocation);
        }
    }

    /**
     * On every attempt of every reference: checks a key that the caller set, and turns a provider's refusal back into our
     * exception. That is the attempt's answer and not its failure, so Dubbo does not retry it.
     */
    @Activate(group = CommonConstants.CONSUMER, order = 1000)
    public static final class ConsumerFilter implements Filter, BaseFilter.Listener {
        @Override
        public Result invoke(Invoker<?> invoker, Invocation invocation) {
            List<String> keys = Attachments.named(Attachments.KEY, invocation);
            if (!keys.isEmpty()) {
                // Triple drops a value such as a UUID, and sends '?' for a character that it cannot encode.
                RpcContext.getClientAttachment()
                        .getObjectAttachments()
                        .keySet()
                        .removeIf(Attachments.KEY::equalsIgnoreCase);
                invocation.getObjectAttachments().keySet().removeIf(Attachments.KEY::equalsIgnoreCase);
                invocation.setAttachment(Attachments.KEY, keys.get(0).trim());
                try {
                    ClientKey.parse(keys);
                } catch (IdempotentException malformed) {
                    return AsyncRpcResult.newDefaultAsyncResult(malformed, invocation);
                }
            }
            try {
                Result result = invoker.invoke(invocation);
                if (result instanceof AsyncRpcResult async) {
                    async.setResponseFuture(async.getResponseFuture().exceptionallyCompose(ConsumerFilter::answer));
                }
                return result;
            } catch (RpcException failure) {
                return AsyncRpcResult.newDefaultAsyncResult(
                        WireError.inStatus(failure).orElseThrow(() -> failure), invocation);
            }
        }

        private static CompletableFuture<AppResponse> answer(Throwable failure) {
            return WireError.inStatus(failure)
                    .map(refusal -> CompletableFuture.completedFuture(thrown(refusal)))
                    .orElseGet(() -> CompletableFuture.failedFuture(failure));
        }

        private static AppResponse thrown(IdempotentException refusal) {
            AppResponse response = new AppResponse();
            response.setException(refusal);
            return response;
        }

        @Override
        public void onResponse(Result result, Invoker<?> invoker, Invocation invocation) {
            if (result.hasException()) {
                WireError.read(result.getException()).ifPresent(result::setException);
            }
        }

        @Override
        public void onError(Throwable failure, Invoker<?> invoker, Invocation invocation) {}
    }

    /** Shows each incoming call to the guards, and sends refusals back. It runs just outside Dubbo's exception filter. */
    @Activate(group = CommonConstants.PROVIDER, order = -1)
    public static final class ProviderFilter implements Filter, BaseFilter.Listener {
        @Override
        public Result invoke(Invoker<?> invoker, Invocation invocation) {
            // Dubbo copies what is left here onto every call that the service makes.
            RpcContext.getServerAttachment().getObjectAttachments().keySet().removeIf(Attachments::namesOneCall);
            IncomingCall outer = IncomingCall.swap(new IncomingCall(invoker, invocation));
            try {
                return invoker.invoke(invocation);
            } finally {
                IncomingCall.swap(outer);
            }
        }

        @Override
        public void onResponse(Result result, Invoker<?> invoker, Invocation invocation) {
            if (result.getException() instanceof RefusalFilter.Hidden hidden) {
                result.setException(WireError.of(hidden.refusal));
            }
        }

        @Override
        public void onError(Throwable failure, Invoker<?> invoker, Invocation invocation) {}
    }

    /**
     * Carries a refusal past Dubbo's exception filter to the {@link ProviderFilter}. Dubbo logs each unchecked exception as
     * an error and flattens it, but leaves a checked one alone.
     */
    @Activate(group = CommonConstants.PROVIDER, order = 1)
    public static final class RefusalFilter implements Filter, BaseFilter.Listener {
        @Override
        public Result invoke(Invoker<?> invoker, Invocation invocation) {
            return invoker.invoke(invocation);
        }

        @Override
        public void onResponse(Result result, Invoker<?> invoker, Invocation invocation) {
            if (result.hasException() && Futures.cause(result.getException()) instanceof IdempotentException refusal) {
                result.setException(new Hidden(refusal));
            }
        }

        @Override
        public void onError(Throwable failure, Invoker<?> invoker, Invocation invocation) {}

        static final class Hidden extends Exception {
            private static final long serialVersionUID = 1;

            final IdempotentException refusal;

            Hidden(IdempotentException refusal) {
                super(refusal.getMessage(), refusal, false, false);
                this.refusal = refusal;
            }
        }
    }
}
