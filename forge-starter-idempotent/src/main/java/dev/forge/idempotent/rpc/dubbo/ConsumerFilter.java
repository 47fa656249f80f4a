package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.IdempotentException;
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
import org.apache.dubbo.rpc.RpcException;

/**
 * On every attempt of every reference: turns a provider's refusal back into our
 * exception. That is the attempt's answer and not its failure, so Dubbo does not retry it.
 */
@Activate(group = CommonConstants.CONSUMER, order = 1000)
public final class ConsumerFilter implements Filter, BaseFilter.Listener {
    @Override
    public Result invoke(Invoker<?> invoker, Invocation invocation) {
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
