package dev.forge.idempotent.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.forge.idempotent.test.RedisServer;
import dev.forge.idempotent.test.server.Machine;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import redis.clients.jedis.Connection;

/** An operator's connection to one Redis. It connects for each command, so it outlives restarts. */
public record RedisAdmin(RedisServer server, String password) {

    public RedisAdmin(RedisServer server) {
        this(server, null);
    }

    /** Starts a server that must see this machine's files or its other ports, which one in a container does not. */
    public static RedisServer startProcess(String... arguments) {
        String program = System.getProperty("idempotent.test.redis", "redis-server");
        return Machine.program(program).isPresent()
                ? RedisServer.start(arguments)
                : abort("This test needs Redis as a program, and " + program + " is none.");
    }

    /** Waits on this thread, for as long as a starved machine may need. */
    public static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(Duration.ofSeconds(60))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .pollInSameThread()
                .dontCatchUncaughtExceptions();
    }

    /** Runs a command whose words are apart by spaces, with any further arguments as they are. */
    public String run(String command, Object... more) {
        return text(send(command, more));
    }

    public List<String> list(String command, Object... more) {
        return ((List<?>) send(command, more)).stream().map(RedisAdmin::text).toList();
    }

    /** How often the server has run a command, from clients and from scripts. */
    public int calls(String command) {
        Matcher calls = Pattern.compile("cmdstat_" + command + ":calls=(\\d+)").matcher(run("INFO commandstats"));
        return calls.find() ? Integer.parseInt(calls.group(1)) : 0;
    }

    /** The commands on our keys that clients send meanwhile, without those that scripts run. */
    public List<String> commandsOf(Runnable call) throws IOException {
        try (Socket monitor = new Socket(server.host(), server.port())) {
            monitor.setSoTimeout(60_000);
            monitor.getOutputStream().write("MONITOR\r\n".getBytes(UTF_8));
            BufferedReader lines = new BufferedReader(new InputStreamReader(monitor.getInputStream(), UTF_8));
            assertThat(lines.readLine()).isEqualTo("+OK");
            call.run();
            App.awaitCompletions();
            run("ECHO the-end");
            return lines.lines()
                    .takeWhile(line -> !line.contains("the-end"))
                    .filter(line -> line.contains("idempotent:") && !line.contains(" lua]"))
                    // The engine watches for a restart by reading this key.
                    .filter(line -> !line.contains(":__________"))
                    .map(line -> line.split("\"", -1)[1])
                    // A new installation searches the keys once, in the background.
                    .filter(command -> !command.equals("SCAN") && !command.equals("GETRANGE"))
                    .toList();
        }
    }

    /** Freezes the server, as a fork or a slow command does, and returns when it runs again. */
    public void stall(Duration duration) {
        server.pause();
        try {
            eventually().pollDelay(duration).until(() -> true);
        } finally {
            server.resume();
        }
    }

    public String address() {
        return server.host() + ":" + server.port();
    }

    private Object send(String command, Object... more) {
        List<String> words = Stream.concat(Arrays.stream(command.split(" ", -1)), Arrays.stream(more))
                .map(String::valueOf)
                .toList();
        try (Connection connection = new Connection(server.host(), server.port())) {
            connection.setSoTimeout(60_000);
            if (password != null) {
                exchange(connection, List.of("AUTH", password));
            }
            return exchange(connection, words);
        }
    }

    private static Object exchange(Connection connection, List<String> words) {
        connection.sendCommand(
                () -> words.get(0).getBytes(UTF_8), words.stream().skip(1).toArray(String[]::new));
        return connection.getOne();
    }

    private static String text(Object reply) {
        return reply instanceof byte[] bytes ? new String(bytes, UTF_8) : String.valueOf(reply);
    }
}
