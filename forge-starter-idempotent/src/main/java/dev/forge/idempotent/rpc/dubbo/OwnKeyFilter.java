package dev.forge.idempotent.rpc.dubbo;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.key.ClientKey;
import java.util.List;
import org.apache.dubbo.common.constants.CommonConstants;
import org.apache.dubbo.common.extension.Activate;
import org.apache.dubbo.rpc.AsyncRpcResult;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Result;
import org.apache.dubbo.rpc.RpcContext;
import org.apache.dubbo.rpc.cluster.filter.ClusterFilter;

/**
 * On every reference: checks a key that the caller set, and makes it text. A cluster filter does that before the
 * {@code forking} cluster shares the invocation between threads.
 */
@Activate(group = CommonConstants.CONSUMER, order = 1000)
public final class OwnKeyFilter implements ClusterFilter {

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
        return invoker.invoke(invocation);
    }
}
