package dev.forge.idempotent.rpc.dubbo;

import java.util.UUID;
import org.apache.dubbo.rpc.Invocation;
import org.apache.dubbo.rpc.Invoker;
import org.apache.dubbo.rpc.Result;
import org.apache.dubbo.rpc.cluster.filter.ClusterFilter;

/**
 * Gives each call that has no key a new one, on a reference with {@code filter = "idempotency-key"}. A cluster filter
 * runs once for all of a call's attempts, so they share it.
 */
public final class KeyFilter implements ClusterFilter {
    @Override
    public Result invoke(Invoker<?> invoker, Invocation invocation) {
        if (Attachments.named(Attachments.KEY, invocation).isEmpty()) {
            invocation.setAttachment(Attachments.KEY, UUID.randomUUID().toString());
        }
        return invoker.invoke(invocation);
    }
}
