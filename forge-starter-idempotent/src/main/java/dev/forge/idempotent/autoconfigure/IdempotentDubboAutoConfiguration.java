package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.rpc.dubbo.DubboAdapter;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/** Connects the providers of Dubbo 3. */
@AutoConfiguration
@ConditionalOnClass(name = "org.apache.dubbo.rpc.RpcServiceContext")
public final class IdempotentDubboAutoConfiguration {
    @Bean
    DubboAdapter idempotentDubboAdapter() {
        return new DubboAdapter();
    }
}
