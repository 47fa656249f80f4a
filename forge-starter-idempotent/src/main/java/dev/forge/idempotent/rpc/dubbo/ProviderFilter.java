package dev.forge.idempotent.rpc.dubbo;

import org.apache.dubbo.common.constants.CommonConstants;
import org.apache.dubbo.common.extension.Activate;
import org.apache.dubbo.rpc.BaseFilter;
import org.apache.dubbo.rpc.Filter;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Result;
import org.apache.dubbo.rpc.RpcContext;

/** Shows each incoming call to the guards, and sends refusals back. It runs just outside Dubbo's exception filter. */
@Activate(group = CommonConstants.PROVIDER, order = -1)
public final class ProviderFilter implements Filter, BaseFilter.Listener {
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
