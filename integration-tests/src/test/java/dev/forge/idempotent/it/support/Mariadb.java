package dev.forge.idempotent.it.support;

import dev.forge.idempotent.test.server.ChildProcess;
import dev.forge.idempotent.test.server.Container;
import dev.forge.idempotent.test.server.Machine;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Starts a MariaDB that asks for no password. */
final class Mariadb {

    private Mariadb() {}

    static void start(int port) {
        Path mariadbd = Machine.program("mariadbd", "/usr/sbin").orElse(null);
        if (mariadbd == null) {
            new Container("mariadb:11.4", port, 3306, Map.of("MARIADB_ALLOW_EMPTY_ROOT_PASSWORD", "1"), List.of());
            return;
        }
        // Without grant tables the server starts on an empty folder, which saves installing the system schema.
        Path data = Machine.scratchFolder("mariadb");
        new ChildProcess(new ProcessBuilder(
                        mariadbd.toString(),
                        "--no-defaults",
                        "--user=" + System.getProperty("user.name"),
                        "--datadir=" + data,
                        "--socket=" + data.resolve("socket"),
                        "--bind-address=" + Machine.LOOPBACK,
                        "--port=" + port,
                        "--skip-grant-tables",
                        "--skip-name-resolve",
                        "--character-set-server=utf8mb4",
                        "--max-connections=300",
                        "--innodb-log-file-size=16M",
                        "--innodb-flush-log-at-trx-commit=2"))
                .awaitPort(port);
    }
}
