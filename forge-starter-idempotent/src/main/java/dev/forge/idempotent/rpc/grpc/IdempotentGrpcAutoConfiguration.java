package dev.forge.idempotent.rpc.grpc;

import dev.forge.idempotent.aop.GuardedMethods;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.grpc.server.GlobalServerInterceptor;

/** Connects the services of Spring gRPC. */
@AutoConfiguration
@ConditionalOnClass(name = {"org.springframework.grpc.server.GlobalServerInterceptor", "io.grpc.stub.StreamObserver"})
final class IdempotentGrpcAutoConfiguration {

    @Bean
    GrpcIntegration forgeIdempotencyGrpcAdapter(ListableBeanFactory beans) {
        return new GrpcIntegration(beans);
    }

    @Bean
    @GlobalServerInterceptor
    ServingInterceptor forgeIdempotencyGrpcInterceptor(GuardedMethods guarded) {
        return new ServingInterceptor(guarded);
    }
}
