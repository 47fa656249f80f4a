package dev.forge.idempotent.test.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Runs the Kafka broker that spring-kafka-test puts on the class path, in a JVM of its own. The embedded broker is not
 * used because on Kafka 4 it listens on every address.
 */
public final class Kafka {

    private static final String CLUSTER_ID = "AAAAAAAAQACAAAAAAAAAAg";

    private static final String CONFIGURATION = """
            process.roles=broker,controller
            node.id=1
            listeners=PLAINTEXT://%1$s:%2$s,CONTROLLER://%1$s:%3$s
            advertised.listeners=PLAINTEXT://%1$s:%2$s
            controller.listener.names=CONTROLLER
            controller.quorum.voters=1@%1$s:%3$s
            log.dirs=%4$s
            log.cleaner.enable=false
            group.initial.rebalance.delay.ms=0
            group.min.session.timeout.ms=500
            offsets.topic.num.partitions=1
            offsets.topic.replication.factor=1
            transaction.state.log.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            """;

    private Kafka() {}

    /** Starts a broker on a loopback port. */
    public static Server start(int port) throws IOException {
        Path home = Machine.scratchFolder("kafka");
        String configuration = Files.writeString(
                        home.resolve("server.properties"),
                        CONFIGURATION.formatted(Machine.LOOPBACK, port, Machine.freePort(), home.resolve("data")))
                .toString();
        ChildProcess.run(Machine.java(
                List.of(), "kafka.tools.StorageTool", List.of("format", "-t", CLUSTER_ID, "-c", configuration)));
        // Without a configuration of its own, Logback would write every debug line of the broker.
        Path logging = Files.writeString(home.resolve("logback.xml"), """
                <configuration>
                  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
                    <encoder><pattern>%level %logger: %msg%n</pattern></encoder>
                  </appender>
                  <root level="WARN"><appender-ref ref="out"/></root>
                </configuration>
                """);
        List<String> flags = List.of("-Dlogback.configurationFile=" + logging);
        return new ChildProcess(Machine.java(flags, "kafka.Kafka", List.of(configuration))).awaitPort(port);
    }
}
