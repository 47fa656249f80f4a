package dev.forge.idempotent.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import java.net.URI;
import java.net.URL;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.util.function.ThrowingSupplier;

class LibraryCheckTest {

    private static final String OLD = "jar:file:/lib/spring-kafka-3.0.9.jar!/";

    @ParameterizedTest
    @ValueSource(strings = {OLD, "jar:file:/shop-9.9.jar!/BOOT-INF/lib/spring-kafka-3.0.9.jar!/"})
    void guardedListenerOnAnOldLibraryStopsTheStart(String jar) {
        withKafkaIn(jar)
                .withBean(Listener.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasStackTraceContaining("onPaid")
                        .hasStackTraceContaining("needs Spring Kafka 3.1 or later, and this application has 3.0.9."));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jar:file:/lib/spring-kafka-3.1.0.jar!/",
                "jar:file:/lib/spring-kafka-3.10.0.jar!/",
                "jar:file:/lib/spring-kafka-4.0.0-M1.jar!/",
                "jar:file:/shop-1.0.jar!/"
            })
    void supportedOrUnknownVersionStarts(String jar) {
        withKafkaIn(jar)
                .withBean(Listener.class)
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void oldLibraryThatNoGuardNeedsIsLeftAlone() {
        withKafkaIn(OLD)
                .withBean(Payments.class)
                .run(context -> assertThat(context).hasNotFailed());
        withKafkaIn(OLD)
                .withBean(Listener.class)
                .withPropertyValues("idempotent.enabled=false")
                .run(context -> assertThat(context).hasNotFailed());
    }

    private ApplicationContextRunner withKafkaIn(String jar) {
        ClassLoader loader = new ClassLoader(getClass().getClassLoader()) {
            @Override
            public URL getResource(String name) {
                return name.endsWith("/KafkaListener.class")
                        ? ThrowingSupplier.of(() -> URI.create(jar + name).toURL())
                                .get()
                        : super.getResource(name);
            }
        };
        return new ApplicationContextRunner()
                .withClassLoader(loader)
                .withConfiguration(AutoConfigurations.of(IdempotentAutoConfiguration.class))
                .withPropertyValues("idempotent.store=memory");
    }

    public static class Listener {
        @Idempotent(key = "#no")
        @KafkaListener(topics = "paid")
        public void onPaid(String no) {}
    }

    public static class Payments {
        @Idempotent(key = "#no")
        public void pay(String no) {}
    }
}
