package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.rpc.Attempt;
import dev.forge.idempotent.rpc.OutgoingCall;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Result;
import org.apache.dubbo.rpc.cluster.filter.ClusterFilter;
import org.apache.dubbo.rpc.support.RpcUtils;

/**
 * Gives each call that has no key a new one, on a reference with {@code filter = "idempotency-key"}. A cluster filter
 * runs once for all of Dubbo's attempts at a call, so they share it.
 */
public final class NewKeyFilter implements ClusterFilter {

    public NewKeyFilter() {
        Attempt.follow();
    }

    @Override
    public Result invoke(Invoker<?> invoker, Invocation invocation) {
        if (Attachments.named(Attachments.KEY, invocation).isEmpty()) {
            String target = invocation.getTargetServiceUniqueName() + "#" + RpcUtils.getMethodName(invocation);
            invocation.setAttachment(
                    Attachments.KEY, OutgoingCall.keyFor(target).toString());
        }
        return invoker.invoke(invocation);
    }
}
