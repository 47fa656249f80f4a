package dev.forge.idempotent.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forge.idempotent.Idempotent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aot.generate.ClassNameGenerator;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.hint.FieldHint;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.javapoet.ClassName;

/** Runs Spring's own AOT processing, so the hints must also be registered to be found. */
class HintsTest {

    private static final RuntimeHints hints = new RuntimeHints();

    @BeforeAll
    static void process() {
        try (var context = new AnnotationConfigApplicationContext()) {
            context.register(IdempotentAutoConfiguration.class, Payments.class);
            new ApplicationContextAotGenerator()
                    .processAheadOfTime(
                            context,
                            new DefaultGenerationContext(
                                    new ClassNameGenerator(ClassName.get(HintsTest.class)),
                                    new InMemoryGeneratedFiles(),
                                    hints));
        }
    }

    @Test
    void everyResourceOfTheStarterIsIncluded() throws IOException {
        Path root = Path.of("src/main/resources");
        try (Stream<Path> files = Files.walk(root.resolve("dev"))) {
            assertThat(files.filter(Files::isRegularFile)
                            .map(file -> root.relativize(file).toString()))
                    .isNotEmpty()
                    .allMatch(name -> resource().forResource(name).test(hints));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "io.lettuce.core.RedisClient, redisURI",
        "io.lettuce.core.cluster.RedisClusterClient, initialUris",
        "org.springframework.core.task.SimpleAsyncTaskExecutor, taskDecorator",
        "org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor, taskDecorator",
        "org.springframework.expression.spel.ast.SpelNodeImpl, children",
        "org.springframework.web.context.request.async.DeferredResult, timeoutValue",
        "org.springframework.web.context.request.async.DeferredResult, timeoutResult",
        "org.springframework.web.context.request.async.DeferredResult, timeoutCallback",
        "org.springframework.web.context.request.async.DeferredResult, errorCallback",
        "org.springframework.web.context.request.async.DeferredResult, completionCallback"
    })
    void fieldWithoutAGetterIsReadable(Class<?> type, String name) throws NoSuchFieldException {
        assertThat(hints).matches(reflection().onField(type.getDeclaredField(name)));
    }

    /** A native image ignores a hint for a field that is not there, and fails when the real one is read. */
    @Test
    void eachHintedFieldIsDeclaredByItsClass() {
        RuntimeHints own = new RuntimeHints();
        new IdempotentHints().registerHints(own, getClass().getClassLoader());
        assertThat(own.reflection().typeHints().filter(type -> type.fields().count() > 0))
                .isNotEmpty()
                .allSatisfy(type -> assertThat(Class.forName(type.getType().getName()))
                        .hasDeclaredFields(type.fields().map(FieldHint::getName).toArray(String[]::new)));
    }

    @Test
    void methodsThatAreCalledByNameCanBeInvoked() {
        assertThat(hints)
                .matches(reflection().onMethod(JsonNode.class, "getNodeType").invoke());
    }

    @Test
    void argumentsAndResultsAreReadableToTheLastField() {
        assertThat(hints)
                .matches(reflection().onField(Order.class, "lines"))
                .matches(reflection().onField(Entity.class, "id"))
                .matches(reflection().onField(Line.class, "secret"))
                .matches(reflection().onMethod(Line.class, "secret").invoke())
                .matches(reflection().onField(Paid.class, "cents"))
                .matches(
                        reflection().onType(Paid.class).withMemberCategory(MemberCategory.INVOKE_DECLARED_CONSTRUCTORS))
                .matches(reflection().onType(Unguarded.class).negate());
    }

    static class Payments {
        @Idempotent(key = "#order.id")
        public CompletableFuture<Receipt> pay(Order order) {
            return new CompletableFuture<>();
        }

        public void other(Unguarded value) {}
    }

    static class Entity<T extends Comparable<T>> {
        T id;
    }

    static class Order extends Entity<String> {
        Map<String, List<Line[]>> lines;
        Order previous;
    }

    record Line(String secret) {}

    sealed interface Receipt {}

    record Paid(long cents) implements Receipt {}

    record Unguarded(String text) {}
}
