package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.support.Futures;
import org.apache.dubbo.common.constants.CommonConstants;
import org.apache.dubbo.common.extension.Activate;
import org.apache.dubbo.rpc.BaseFilter;
import org.apache.dubbo.rpc.Filter;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Result;

/**
 * Carries a refusal past Dubbo's exception filter to the {@link ProviderFilter}. Dubbo logs each unchecked exception as
 * an error and flattens it, but leaves a checked one alone.
 */
@Activate(group = CommonConstants.PROVIDER, order = 1)
public final class RefusalFilter implements Filter, BaseFilter.Listener {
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
