package dev.forge.idempotent.it.support;

import dev.forge.idempotent.test.RedisServer;
import dev.forge.idempotent.test.server.Kafka;
import dev.forge.idempotent.test.server.Machine;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.util.function.ThrowingConsumer;

/** The servers that all tests in this JVM share. Each starts on first use and ends with the JVM. */
public final class Servers {

    private static final Supplier<RedisServer> REDIS = SingletonSupplier.of(() -> RedisServer.start());
    private static final Supplier<Integer> POSTGRESQL = onFreePort(Postgresql::start);
    private static final Supplier<Integer> MARIADB = onFreePort(Mariadb::start);
    private static final Supplier<Integer> RABBIT = onFreePort(Rabbit::start);
    private static final Supplier<Integer> KAFKA = onFreePort(Kafka::start);
    private static final Supplier<Integer> ROCKETMQ = onFreePort(RocketMq::start);

    private Servers() {}

    /** A test that stops, pauses or reconfigures Redis starts its own instead. */
    public static RedisServer redis() {
        return REDIS.get();
    }

    /** The properties that point an application at RabbitMQ. */
    public static Map<String, Object> rabbit() {
        return Map.of("spring.rabbitmq.host", Machine.LOOPBACK, "spring.rabbitmq.port", RABBIT.get());
    }

    /** Kafka's bootstrap address. Topics are created on first use, with one partition. */
    public static String kafka() {
        return Machine.LOOPBACK + ":" + KAFKA.get();
    }

    /** The address of RocketMQ's name server. Topics are created when a message is first sent to them. */
    public static String rocketMq() {
        return Machine.LOOPBACK + ":" + ROCKETMQ.get();
    }

    static int postgresqlPort() {
        return POSTGRESQL.get();
    }

    static int mariadbPort() {
        return MARIADB.get();
    }

    private static Supplier<Integer> onFreePort(ThrowingConsumer<Integer> start) {
        return SingletonSupplier.of(() -> {
            int port = Machine.freePort();
            start.accept(port);
            return port;
        });
    }
}
