package dev.forge.idempotent.test;

import dev.forge.idempotent.test.server.ChildProcess;
import dev.forge.idempotent.test.server.Container;
import dev.forge.idempotent.test.server.Machine;
import dev.forge.idempotent.test.server.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A real Redis on a free loopback port: {@code redis-server} from the path, or else a container. It saves nothing
 * unless its arguments say so, and it ends with the JVM at the latest.
 *
 * <p>The system property {@code idempotent.test.redis} names another server: a program such as {@code valkey-server},
 * a program's path, or an image with its tag, such as {@code redis:6.2}.
 */
public final class RedisServer implements AutoCloseable {

    private static final String DEFAULT_IMAGE = "redis:7.0";

    private final int port = Machine.freePort();
    private final Path folder = Machine.scratchFolder("redis");
    private final List<String> arguments;
    private @Nullable Server server;

    private RedisServer(List<String> arguments) {
        this.arguments = arguments;
    }

    /** Whether there is a server to start. */
    public static boolean isAvailable() {
        String choice = choice();
        return isImage(choice) ? Machine.runsDocker() : Machine.program(choice).isPresent();
    }

    /**
     * Starts a server and returns when it accepts connections.
     *
     * @param arguments more of its command line, such as {@code "--maxmemory", "1mb"}
     * @throws IllegalStateException if there is no server to start, or it does not start
     */
    public static RedisServer start(String... arguments) {
        RedisServer redis = new RedisServer(List.of(arguments));
        redis.restart();
        return redis;
    }

    public String host() {
        return Machine.LOOPBACK;
    }

    public int port() {
        return port;
    }

    /** The properties that point a Spring Boot application at this server. */
    public Map<String, Object> properties() {
        return Map.of("spring.data.redis.host", host(), "spring.data.redis.port", port);
    }

    /** The id of the server's process. A container has none here; {@link #pause} and {@link #stop} work on both. */
    public long pid() {
        if (running() instanceof ChildProcess process) {
            return process.pid();
        }
        throw new IllegalStateException("This Redis runs in a container. Put redis-server on the path for a pid.");
    }

    /** Makes the server hang: connections stay open and nothing answers. */
    public void pause() {
        running().pause();
    }

    /** Ends a {@link #pause}. */
    public void resume() {
        running().resume();
    }

    /** Ends the server as a crash would. Does nothing if it is stopped. */
    public synchronized void stop() {
        if (server != null) {
            server.close();
            server = null;
        }
    }

    /**
     * Stops the server if it runs, and starts it on the same port.
     *
     * @param moreArguments for this run only, after those given to {@link #start}
     */
    public synchronized void restart(String... moreArguments) {
        stop();
        List<String> options = new ArrayList<>(List.of("--save", ""));
        options.addAll(arguments);
        options.addAll(List.of(moreArguments));
        String choice = choice();
        server = isImage(choice)
                ? new Container(choice, port, 6379, Map.of(), options)
                : startProcess(Machine.program(choice).orElseThrow(() -> Machine.missing(choice)), options);
    }

    @Override
    public void close() {
        stop();
    }

    private Server startProcess(Path program, List<String> options) {
        // A Sentinel refuses to run without a file that it can rewrite.
        Path configuration = folder.resolve("redis.conf");
        try {
            Files.writeString(configuration, "bind " + host() + "\nport " + port + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        List<String> command = new ArrayList<>(List.of(program.toString(), configuration.toString()));
        command.addAll(options);
        return new ChildProcess(new ProcessBuilder(command).directory(folder.toFile())).awaitPort(port);
    }

    private synchronized Server running() {
        if (server == null) {
            throw new IllegalStateException("This Redis is stopped. Call restart() first.");
        }
        return server;
    }

    private static String choice() {
        return Optional.ofNullable(System.getProperty("idempotent.test.redis"))
                .or(() -> Machine.program("redis-server").map(Path::toString))
                .orElse(DEFAULT_IMAGE);
    }

    private static boolean isImage(String choice) {
        return choice.contains(":") && Machine.program(choice).isEmpty();
    }
}
