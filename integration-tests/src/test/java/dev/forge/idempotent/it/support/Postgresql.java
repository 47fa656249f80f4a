package dev.forge.idempotent.it.support;

import dev.forge.idempotent.test.server.ChildProcess;
import dev.forge.idempotent.test.server.Container;
import dev.forge.idempotent.test.server.Machine;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Starts a PostgreSQL that trusts the user {@code postgres}. */
final class Postgresql {

    private static final boolean ROOT = "root".equals(System.getProperty("user.name"));
    private static final int NOBODY = 65534;

    private Postgresql() {}

    static void start(int port) throws IOException {
        Path postgres = Machine.program("postgres", usualFolders()).orElse(null);
        if (postgres == null) {
            new Container("postgres:17", port, 5432, Map.of("POSTGRES_HOST_AUTH_METHOD", "trust"), List.of());
            return;
        }
        Path data = Machine.scratchFolder("postgresql");
        if (ROOT) {
            Files.setAttribute(data, "unix:uid", NOBODY);
        }
        ChildProcess.run(
                command(data, postgres.resolveSibling("initdb"), "-U postgres -A trust -E UTF8 --no-locale --no-sync"));
        String options = "-h " + Machine.LOOPBACK + " -p " + port + " -F -N 300 --unix_socket_directories=";
        ChildProcess server = new ChildProcess(command(data, postgres, options)) {
            /** Killed outright, it would leave its shared memory behind. */
            @Override
            public void close() {
                if (isAlive()) {
                    signal("QUIT");
                    awaitExit();
                }
            }
        };
        server.awaitReady(() -> server.log().contains("ready to accept connections"));
    }

    private static ProcessBuilder command(Path data, Path program, String options) {
        List<String> command = new ArrayList<>();
        if (ROOT) { // PostgreSQL refuses to run as root.
            command.addAll(List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups"));
        }
        command.addAll(List.of(program.toString(), "-D", data.toString()));
        command.addAll(List.of(options.split(" ")));
        ProcessBuilder builder = new ProcessBuilder(command).directory(data.toFile());
        builder.environment().put("LC_ALL", "C");
        return builder;
    }

    /** Debian and Homebrew keep each version in a folder of its own, off the path. */
    private static String[] usualFolders() {
        return Stream.of("/usr/lib/postgresql", "/opt/homebrew/opt", "/usr/local/opt")
                .flatMap(parent -> Stream.ofNullable(new File(parent).listFiles()))
                .flatMap(Arrays::stream)
                .map(version -> version + "/bin")
                .toArray(String[]::new);
    }
}
