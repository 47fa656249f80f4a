package dev.forge.idempotent.rpc.http;

import dev.forge.idempotent.caller.ExecutorPostProcessor;
import dev.forge.idempotent.rpc.RetriedMethods;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;

/** Lets the clients that send keys tell a retry from a new call, and makes the clients of guarded interfaces send keys. */
@AutoConfiguration
@Import(ClientBuilders.Registrar.class)
@ImportRuntimeHints(ClientBuilders.Registrar.class)
final class IdempotentHttpClientAutoConfiguration {

    private IdempotentHttpClientAutoConfiguration() {}

    @Bean
    static SharedInterfaces forgeIdempotencySharedInterfaces() {
        return new SharedInterfaces();
    }

    @Bean
    static ClientBuilders forgeIdempotencyClientBuilders(ListableBeanFactory beans) {
        return new ClientBuilders(beans);
    }

    @Bean
    static RetriedMethods forgeIdempotencyRetriedMethods(ObjectProvider<ExecutorPostProcessor> executors) {
        return new RetriedMethods(executors);
    }
}
