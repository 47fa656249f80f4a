package dev.forge.idempotent.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.asm.ClassWriter;
import org.springframework.asm.Opcodes;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.mock.env.MockEnvironment;

/** Localhost is the default only where nothing suggests that another Redis was meant. No link here connects. */
class RedisAddressTest {

    private final DefaultListableBeanFactory beans = new DefaultListableBeanFactory();

    @ParameterizedTest
    @CsvSource({
        "spring.data.redis.host=, spring.data.redis.host",
        "spring.data.redis.url=, spring.data.redis.url",
        "spring.data.redis.cluster.nodes=, spring.data.redis.cluster.nodes",
        "spring.data.redis.masterreplica.nodes=, spring.data.redis.masterreplica.nodes",
        "spring.data.redis.sentinel.master=, spring.data.redis.sentinel.master",
        "spring.data.redis.sentinel.nodes=127.0.0.1:1, spring.data.redis.sentinel.master"
    })
    void anIncompleteAddressIsRefused(String property, String named) {
        assertThatIllegalStateException().isThrownBy(() -> link(property)).withMessageContaining(named);
    }

    @Test
    void anEmptyAlternativeDoesNotCountBesideAnAddress() {
        assertThat(link("spring.data.redis.url=", "spring.data.redis.host=127.0.0.1"))
                .isInstanceOf(PropertyLinks.class);
    }

    @Test
    void withNoAddressLocalhostIsTheDefault() {
        assertThat(link()).isInstanceOf(PropertyLinks.class);
    }

    @Test
    void dockerComposeThatCannotTellItsAddressIsRefused() {
        beans.setBeanClassLoader(new WithCompose());

        assertThatIllegalStateException()
                .isThrownBy(this::link)
                .withMessageContainingAll("Docker Compose", "spring-boot-starter-data-redis");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spring.docker.compose.enabled=false",
                "spring.data.redis.host=127.0.0.1",
                "spring.data.redis.port=1"
            })
    void dockerComposeThatIsOffOrNotNeededIsNoFault(String property) {
        beans.setBeanClassLoader(new WithCompose());

        assertThat(link(property)).isInstanceOf(PropertyLinks.class);
    }

    private LinkSource link(String... properties) {
        MockEnvironment environment = new MockEnvironment();
        TestPropertyValues.of(List.of(properties)).applyTo(environment);
        LinkSource source = IdempotentRedisAutoConfiguration.source(environment, beans);
        source.link(Duration.ofSeconds(1), () -> {}).close();
        return source;
    }

    /** Boot 4's class path, with an empty class for Docker Compose, whose own would need Docker. */
    private static final class WithCompose extends FilteredClassLoader {

        WithCompose() {
            super("org.springframework.boot.autoconfigure.data.redis");
            ClassWriter type = new ClassWriter(0);
            String name = "org/springframework/boot/docker/compose/core/DockerCompose";
            type.visit(Opcodes.V17, Opcodes.ACC_PUBLIC, name, null, "java/lang/Object", null);
            byte[] bytes = type.toByteArray();
            defineClass(null, bytes, 0, bytes.length);
        }
    }
}
