package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.messaging.ListenerMethod;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.support.LibraryVersion;
import dev.forge.idempotent.support.Supertypes;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;

/** Stops the start if a library that calls a guarded method is older than the starter supports. */
final class LibraryCheck implements Integration, Ordered {

    private static final String KAFKA = "org.springframework.kafka.annotation.KafkaListener";
    private static final String RABBIT = "org.springframework.amqp.rabbit.annotation.RabbitListener";
    private static final String ROCKETMQ = "org.apache.rocketmq.spring.annotation.RocketMQMessageListener";
    private static final String STREAM = "org.springframework.cloud.stream.binder.Binder";
    private static final String DUBBO = "org.apache.dubbo.config.annotation.DubboService";
    private static final String GRAPHQL = "org.springframework.graphql.data.method.annotation.SchemaMapping";
    private static final String GRPC = "org.springframework.grpc.server.GrpcServerFactory";

    private record Oldest(LibraryVersion library, int major, int minor, Predicate<GuardedMethod> calls) {}

    private final List<Oldest> unmet;

    LibraryCheck(@Nullable ClassLoader loader) {
        unmet = Stream.of(
                        new Oldest(LibraryVersion.of("Spring Kafka", "spring-kafka", KAFKA, loader), 3, 1, has(KAFKA)),
                        new Oldest(
                                LibraryVersion.of("Spring AMQP", "spring-rabbit", RABBIT, loader), 3, 1, has(RABBIT)),
                        new Oldest(
                                LibraryVersion.of("rocketmq-spring", "rocketmq-spring-boot", ROCKETMQ, loader),
                                2,
                                2,
                                has(ROCKETMQ)),
                        new Oldest(
                                LibraryVersion.of("Spring Cloud Stream", "spring-cloud-stream", STREAM, loader),
                                4,
                                3,
                                LibraryCheck::isFunction),
                        new Oldest(LibraryVersion.of("Dubbo", "dubbo(?:-common)?", DUBBO, loader), 3, 2, has(DUBBO)),
                        new Oldest(
                                LibraryVersion.of("Spring for GraphQL", "spring-graphql", GRAPHQL, loader),
                                1,
                                2,
                                has(GRAPHQL)),
                        new Oldest(
                                LibraryVersion.of("Spring gRPC", "spring-grpc-core", GRPC, loader),
                                0,
                                12,
                                LibraryCheck::isGrpc))
                .filter(oldest -> oldest.library.isBefore(oldest.major, oldest.minor))
                .toList();
    }

    private static Predicate<GuardedMethod> has(String annotation) {
        return method -> Stream.of(method.method(), method.beanClass())
                .anyMatch(element -> MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY)
                        .isPresent(annotation));
    }

    private static boolean isFunction(GuardedMethod method) {
        return ListenerMethod.isFunction(method);
    }

    private static boolean isGrpc(GuardedMethod method) {
        return Supertypes.isAny(method.beanClass(), "io.grpc.BindableService");
    }

    /** Before the library's own integration, which could fail on a missing class. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        for (Oldest oldest : unmet) {
            if (method.isEnabled() && oldest.calls.test(method)) {
                throw new IllegalArgumentException(
                        "it " + oldest.library.needs(oldest.major, oldest.minor) + " Upgrade that library.");
            }
        }
        return next;
    }
}
