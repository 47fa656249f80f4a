package dev.forge.idempotent.it.support;

import static dev.forge.idempotent.test.server.Machine.LOOPBACK;

import dev.forge.idempotent.test.server.ChildProcess;
import dev.forge.idempotent.test.server.Container;
import dev.forge.idempotent.test.server.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Starts a RabbitMQ with the user {@code guest} and no plugins. */
final class Rabbit {

    // Before the path, where Debian has a wrapper that switches to the system's own node and user.
    private static final String[] FOLDERS = {"/usr/lib/rabbitmq/bin", "/opt/homebrew/sbin", "/usr/local/sbin"};

    private Rabbit() {}

    static void start(int port) throws IOException {
        Path server = Machine.program("rabbitmq-server", FOLDERS).orElse(null);
        if (server == null) {
            new Container("rabbitmq:4.1", port, 5672, Map.of(), List.of());
            return;
        }
        Path home = Machine.scratchFolder("rabbit");
        Path configuration =
                Files.writeString(home.resolve("rabbitmq.conf"), "listeners.tcp.1 = " + LOOPBACK + ":" + port + "\n");
        ProcessBuilder command = new ProcessBuilder(server.toString()).directory(home.toFile());
        Map<String, String> environment = command.environment();
        environment.put("HOME", home.toString());
        environment.put("RABBITMQ_NODENAME", "rabbit" + port + "@localhost");
        environment.put("RABBITMQ_CONFIG_FILE", configuration.toString());
        environment.put("RABBITMQ_CONF_ENV_FILE", home.resolve("none").toString());
        environment.put("RABBITMQ_ENABLED_PLUGINS_FILE", home.resolve("plugins").toString());
        environment.put("RABBITMQ_MNESIA_BASE", home.toString());
        environment.put("RABBITMQ_LOG_BASE", home.toString());
        environment.put("RABBITMQ_LOGS", "-");
        environment.put("RABBITMQ_DIST_PORT", Integer.toString(Machine.freePort()));
        environment.put("ERL_EPMD_PORT", Integer.toString(startPortMapper()));
        environment.put("ERL_EPMD_ADDRESS", LOOPBACK);
        environment.put("ERL_AFLAGS", "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}");
        environment.put("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", "+S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none");
        new ChildProcess(command).awaitPort(port);
    }

    /** Left to itself, Erlang starts a port mapper that listens on every address and outlives the broker. */
    private static int startPortMapper() {
        Path epmd = Machine.program("epmd").orElseThrow(() -> Machine.missing("Erlang's epmd"));
        int port = Machine.freePort();
        new ChildProcess(new ProcessBuilder(epmd.toString(), "-address", LOOPBACK, "-port", Integer.toString(port)))
                .awaitPort(port);
        return port;
    }
}
