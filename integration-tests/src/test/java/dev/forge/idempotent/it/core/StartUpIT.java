package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.autoconfigure.IdempotentAutoConfiguration;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import reactor.core.publisher.Flux;

@SuppressWarnings({"unused", "MethodCanBeStatic"})
class StartUpIT {

    static class Private {
        @Idempotent
        private void pay() {}
    }

    static class Static {
        @Idempotent
        static void pay() {}
    }

    static class Final {
        @Idempotent
        final void pay() {}
    }

    static class Syntax {
        @Idempotent(key = "#no +")
        void pay(String no) {}
    }

    static class UnknownVariable {
        @Idempotent(key = "'pay:' + #id")
        void pay(String no) {}
    }

    static class ItemOutsideABatch {
        @Idempotent(key = "#item")
        void pay(List<String> numbers) {}
    }

    static class NoHash {
        @Idempotent(key = "no")
        void pay(String no) {}
    }

    static class BadDuration {
        @Idempotent(expire = "ten minutes")
        void pay() {}
    }

    static class NoTime {
        @Idempotent(expire = "0")
        void pay() {}
    }

    static class Placeholder {
        @Idempotent(lease = "${absent}")
        void pay() {}
    }

    static class BadSwitch {
        @Idempotent(enabled = "maybe")
        void pay() {}
    }

    static class TwoKeys {
        @Idempotent(key = "#no", keyGenerator = "other")
        void pay(String no) {}
    }

    static class NoGenerator {
        @Idempotent(keyGenerator = "other")
        void pay() {}
    }

    static class HeaderAndKey {
        @Idempotent(key = "#no", source = KeySource.HEADER)
        void pay(String no) {}
    }

    static class ExclusiveToken {
        @Idempotent(mode = Mode.EXCLUSIVE, source = KeySource.TOKEN)
        void pay() {}
    }

    static class RejectWaits {
        @Idempotent(mode = Mode.REJECT, waitFor = "1s")
        void pay() {}
    }

    static class ReplayedFlux {
        @Idempotent(mode = Mode.REPLAY)
        Flux<String> pay() {
            return Flux.empty();
        }
    }

    static class ReplayedStream {
        @Idempotent(mode = Mode.REPLAY)
        InputStream pay() {
            return InputStream.nullInputStream();
        }
    }

    static Stream<Arguments> faults() {
        return Stream.of(
                arguments(Private.class, "it is private"),
                arguments(Static.class, "it is static"),
                arguments(Final.class, "it is final"),
                arguments(Syntax.class, "not valid SpEL"),
                arguments(UnknownVariable.class, "unknown variable #id"),
                arguments(ItemOutsideABatch.class, "batch listeners alone"),
                arguments(NoHash.class, "Write #no"),
                arguments(BadDuration.class, "no duration"),
                arguments(NoTime.class, "Set it between"),
                arguments(Placeholder.class, "absent"),
                arguments(BadSwitch.class, "true or false"),
                arguments(TwoKeys.class, "Keep one"),
                arguments(NoGenerator.class, "Declare an IdempotentKeyGenerator"),
                arguments(HeaderAndKey.class, "Keep one"),
                arguments(ExclusiveToken.class, "could be used again"),
                arguments(RejectWaits.class, "Remove waitFor"),
                arguments(ReplayedFlux.class, "cannot be replayed"),
                arguments(ReplayedStream.class, "cannot be replayed"));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void methodThatCannotWorkStopsTheStart(Class<?> bean, String causeOrRemedy) {
        assertThatThrownBy(() -> start(bean, "idempotent.store", "memory"))
                .hasMessageContaining(bean.getName() + ".pay(")
                .hasMessageContaining(causeOrRemedy);
    }

    @ParameterizedTest
    @CsvSource({
        "idempotent.pointcut, execution(, not a valid AspectJ expression",
        "idempotent.unless, #reslt.failed, idempotent.unless has the unknown variable",
        "idempotent.lease, 1ms, idempotent.lease is",
        "idempotent.store, redis, needs IdempotentRedisAutoConfiguration"
    })
    void settingThatCannotWorkStopsTheStart(String property, String value, String cause) {
        assertThatThrownBy(() -> start(Object.class, property, value)).hasStackTraceContaining(cause);
    }

    private static void start(Class<?> bean, String property, String value) {
        try (var context = new AnnotationConfigApplicationContext()) {
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource("test", Map.of(property, value)));
            context.register(IdempotentAutoConfiguration.class, bean);
            context.refresh();
        }
    }
}
