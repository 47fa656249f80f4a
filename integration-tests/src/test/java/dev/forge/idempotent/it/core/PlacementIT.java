package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;

import com.google.protobuf.StringValue;
import dev.forge.idempotent.IdempotentException;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.samples.shop.SamplePayments;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Flux;

/**
 * Every place where people put the annotation is guarded, or refused at start-up. The calls here go straight to the
 * bean; the tests of each entry point bring them through its server.
 */
class PlacementIT {

    private static final Set<String> ENTRANCES = Set.of("pay", "debit", "onMessage", "accept", "execute", "run");

    /** {@code cause} is null for a place that is guarded. */
    record Row(String place, Class<?> source, Class<?> bean, String cause) {
        @Override
        public String toString() {
            return place + " | " + (cause == null ? "guarded" : "refused at start-up");
        }
    }

    private static final List<Row> TABLE = List.of(
            guarded("A method of a bean", Places.Plain.class),
            guarded("A class", Places.Whole.class),
            guarded("A method of an interface that the bean implements", Places.Implementing.class),
            guarded("An annotation of your own", Places.Composed.class),
            guarded("A lazy bean or a prototype", Places.Late.class),
            guarded("A class under `org.springframework.samples`", Places.Sample.class, SamplePayments.class),
            guarded("A bean under two proxy creators, as Shiro sets them up", Places.TwoCreators.class),
            guarded(
                    "A bean that a `BeanPostProcessor` injects with `@Lazy`",
                    Places.NeededLate.class,
                    Places.Plain.class),
            guarded("A handler of Spring MVC or WebFlux", Places.Mapped.class),
            guarded("A controller that implements an annotated `@HttpExchange` interface", Places.Server.class),
            guarded("A Kafka, RabbitMQ or JMS listener", Places.Brokers.class),
            guarded("A RocketMQ listener", Places.Rocket.class),
            guarded("`@EventListener` or `@TransactionalEventListener`, with a `key`", Places.Event.class),
            guarded("Modulith's `@ApplicationModuleListener`, with a `key`", Places.Modular.class),
            guarded("`@SqsListener`, with a `key`", Places.Sqs.class),
            guarded("`@PulsarListener`, with a `key`", Places.Pulsar.class),
            guarded("A `Consumer` or `Function` class, such as Spring Cloud Stream binds", Places.Function.class),
            guarded("A `@Bean` method that returns such a lambda", Places.Lambda.class, Consumer.class),
            guarded("`@Scheduled`, with a `key`, an `expire` or `Mode.EXCLUSIVE`", Places.KeyedSchedule.class),
            guarded("A Quartz job, with a `key`", Places.KeyedQuartz.class),
            guarded("An XXL-Job handler, with a `key`", Places.KeyedXxl.class),
            guarded("A runner, with `Mode.REPLAY`", Places.ReplayedRunner.class),
            guarded("A unary method of Spring gRPC", GrpcPlacementIT.Unary.class),
            guarded("A method that returns a `CompletableFuture`", Places.Promising.class),
            guarded("A method that returns a `Mono` or a `Flux`", Places.Reacting.class),
            guarded(
                    "A method that returns RxJava's types, a Kotlin `Flow` or another type of `ReactiveAdapterRegistry`",
                    Places.Rx.class),
            refused(
                    "A method that returns an asynchronous type that nothing adapts",
                    Places.Unadapted.class,
                    "cannot be followed"),
            refused("A private, static or final method", Places.Private.class, "it is private"),
            refused("A final class", Places.Sealed.class, "class is final"),
            refused(
                    "A package-private method that the bean inherits from another package",
                    Places.Heir.class,
                    "package-private"),
            refused("A method that no interface of an interface proxy has", Places.Hidden.class, "no interface has"),
            refused(
                    "A `@Bean` method that returns a reactive or asynchronous lambda",
                    Places.FlowingLambda.class,
                    "a stream or a future"),
            refused("A `@Bean` method that returns a function of a class", Places.NoLambda.class, "returns no lambda"),
            refused("Any other `@Bean` method", Places.Factory.class, "@Bean method"),
            refused("`@PostConstruct`, `@PreDestroy` or their interfaces", Places.Callback.class, "past the proxy"),
            refused(
                    "A bean that an ordered `BeanPostProcessor` needs, as a Shiro realm does",
                    Places.NeededEarly.class,
                    "has no proxy"),
            refused("An aspect", Places.Advising.class, "has no proxy"),
            refused(
                    "A method whose security check is in a hand-made proxy",
                    Places.HandMade.class,
                    "replay would skip"),
            refused(
                    "`@EventListener` or `@TransactionalEventListener`, with no `key`",
                    Places.BareEvent.class,
                    "Set key"),
            refused("Modulith's `@ApplicationModuleListener`, with no `key`", Places.BareModular.class, "Set key"),
            refused("`@SqsListener`, with no `key`", Places.BareSqs.class, "Set key"),
            refused("`@PulsarListener`, with no `key`", Places.BarePulsar.class, "Set key"),
            refused("`@Scheduled` with only an initial delay, and none of the three", Places.OneTime.class, "no tick"),
            refused("A Quartz job, with no `key`", Places.BareQuartz.class, "it is a job"),
            refused("An XXL-Job handler, with no `key`", Places.BareXxl.class, "it is a job"),
            refused("A runner, in another mode", Places.Runner.class, "stop the next start"),
            refused("A streaming gRPC method", GrpcPlacementIT.Watching.class, "streaming gRPC method"),
            refused(
                    "Any other method that takes a gRPC `StreamObserver`",
                    Places.Grpc.class,
                    "that Spring gRPC serves"),
            refused("A functional endpoint of Spring MVC", Places.Routed.class, "functional endpoint"),
            refused("A functional endpoint of WebFlux", Places.ReactiveRouted.class, "functional endpoint"),
            refused(
                    "A servlet, a filter or an `HttpRequestHandler`",
                    Places.Raw.class,
                    "outside an annotated controller"),
            refused(
                    "The client of an annotated `@RSocketExchange` interface",
                    Places.Client.class,
                    "client of the interface"));

    private final Places.Calendar runs = new Places.Calendar();

    static Stream<Row> guardedPlaces() {
        return TABLE.stream().filter(row -> row.cause() == null);
    }

    static Stream<Row> refusedPlaces() {
        return TABLE.stream().filter(row -> row.cause() != null);
    }

    @ParameterizedTest
    @MethodSource("guardedPlaces")
    void guardedPlaceRunsOnceForEachKey(Row row) {
        try (var context = start(row)) {
            Object bean = context.getBean(row.bean());
            call(bean, row, "monday");
            try {
                call(bean, row, "monday");
            } catch (IdempotentException refusal) {
                assertThat(refusal.code()).isEqualTo("duplicate");
            }
            assertThat(runs.count()).isOne();
            call(bean, row, "tuesday");
            assertThat(runs.count()).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @MethodSource("refusedPlaces")
    void refusedPlaceStopsTheStart(Row row) {
        assertThatThrownBy(() -> start(row).close())
                .hasMessageMatching("(?s).*@Idempotent cannot work on \\S+\\$\\w+\\.\\w+\\(.*")
                .hasMessageContaining(row.cause());
    }

    @Test
    void manualHasTheSameTable() throws IOException {
        List<String> rows = Files.readAllLines(Path.of("../../docs/contributing/places.md")).stream()
                .dropWhile(line -> !line.startsWith("|---"))
                .skip(1)
                .takeWhile(line -> line.startsWith("|"))
                .map(line -> line.split("\\|", -1))
                .map(cells -> (cells[1] + "|" + cells[2]).strip())
                .toList();
        assertThat(rows).isEqualTo(TABLE.stream().map(Row::toString).toList());
    }

    private ConfigurableApplicationContext start(Row row) {
        Map<String, Object> settings =
                row.source() == Places.Hidden.class ? Map.of("spring.aop.proxy-target-class", false) : Map.of();
        return LightContext.start(
                runs,
                settings,
                row.source(),
                ClassUtils.resolveClassName(
                        "dev.forge.idempotent.messaging.generic.IdempotentGenericListenerAutoConfiguration", null),
                GrpcPlacementIT.GRPC,
                ClassUtils.resolveClassName(
                        "dev.forge.idempotent.scheduling.IdempotentSchedulingAutoConfiguration", null));
    }

    private void call(Object bean, Row row, String key) {
        runs.day = key;
        Method method = Arrays.stream(row.bean().getDeclaredMethods())
                .filter(each -> ENTRANCES.contains(each.getName()) && !each.isBridge())
                .findFirst()
                .orElseThrow();
        Object[] arguments = Arrays.stream(method.getParameterTypes())
                .map(type -> argument(type, key))
                .toArray();
        ReflectionUtils.makeAccessible(method);
        Object value = ReflectionUtils.invokeMethod(method, bean, arguments);
        if (value != null) {
            Flux.from(ReactiveAdapterRegistry.getSharedInstance()
                            .getAdapter(value.getClass())
                            .toPublisher(value))
                    .blockLast();
        }
    }

    private static Object argument(Class<?> type, String key) {
        if (type == StreamObserver.class) {
            return mock(StreamObserver.class);
        }
        if (type == StringValue.class) {
            return StringValue.of(key);
        }
        return type == String.class || type == Object.class ? key : null;
    }

    private static Row guarded(String place, Class<?> bean) {
        return guarded(place, bean, bean);
    }

    private static Row guarded(String place, Class<?> source, Class<?> bean) {
        return new Row(place, source, bean, null);
    }

    private static Row refused(String place, Class<?> source, String cause) {
        return new Row(place, source, source, cause);
    }
}
