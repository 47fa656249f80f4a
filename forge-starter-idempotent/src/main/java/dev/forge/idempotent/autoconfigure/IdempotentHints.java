package dev.forge.idempotent.autoconfigure;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** What the starter reads as a resource or by reflection, whatever the application is. */
final class IdempotentHints implements RuntimeHintsRegistrar {

    private static final Map<String, List<String>> FIELDS_WITHOUT_GETTER = Map.of(
            "io.lettuce.core.RedisClient",
            List.of("redisURI"),
            "io.lettuce.core.cluster.RedisClusterClient",
            List.of("initialUris"),
            "org.springframework.core.task.SimpleAsyncTaskExecutor",
            List.of("taskDecorator"),
            "org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor",
            List.of("taskDecorator"),
            "org.springframework.expression.spel.ast.SpelNodeImpl",
            List.of("children"),
            "org.springframework.jdbc.datasource.ConnectionHolder",
            List.of("savepointCounter"),
            "org.springframework.scheduling.annotation.ScheduledAnnotationReactiveSupport$SubscribingRunnable",
            List.of("contextSupplier"),
            "org.springframework.web.context.request.async.WebAsyncManager",
            List.of("asyncWebRequest"),
            "org.springframework.web.context.request.async.DeferredResult",
            List.of("timeoutValue", "timeoutResult", "timeoutCallback", "errorCallback", "completionCallback"));

    /** Types of optional libraries, whose methods are called by name. */
    private static final List<String> CALLED_BY_NAME = List.of(
            "com.fasterxml.jackson.databind.JsonNode",
            "com.fasterxml.jackson.databind.node.POJONode",
            "tools.jackson.databind.JsonNode",
            "tools.jackson.databind.node.POJONode",
            "com.google.gson.JsonArray",
            "com.google.gson.JsonObject",
            "com.google.gson.JsonPrimitive",
            "com.google.protobuf.ByteString",
            "com.google.protobuf.CodedOutputStream",
            "com.google.protobuf.Descriptors$Descriptor",
            "com.google.protobuf.MessageLite",
            "com.google.protobuf.MessageLite$Builder",
            "kotlin.Lazy",
            "org.hibernate.Hibernate",
            "org.hibernate.collection.spi.PersistentCollection",
            "org.hibernate.proxy.HibernateProxy",
            "org.hibernate.proxy.LazyInitializer",
            "org.springframework.http.HttpHeaders");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources()
                .registerPattern("dev/forge/idempotent/store/redis/*.lua")
                .registerPattern("dev/forge/idempotent/ledger/*.sql")
                .registerPattern("dev/forge/idempotent/messages*.properties")
                .registerResourceBundle("dev.forge.idempotent.messages");
        FIELDS_WITHOUT_GETTER.forEach((name, fields) ->
                hints.reflection().registerTypeIfPresent(loader, name, type -> fields.forEach(type::withField)));
        for (String name : CALLED_BY_NAME) {
            hints.reflection()
                    .registerTypeIfPresent(
                            loader,
                            name,
                            MemberCategory.INVOKE_PUBLIC_METHODS,
                            MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
        }
    }
}
