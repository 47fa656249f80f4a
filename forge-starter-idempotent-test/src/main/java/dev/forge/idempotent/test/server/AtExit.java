package dev.forge.idempotent.test.server;

import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.util.FileSystemUtils;

/** Ends the processes that tests left running, and only then deletes the folders that they write to. */
final class AtExit {

    private static final Set<ChildProcess> PROCESSES = ConcurrentHashMap.newKeySet();
    private static final Set<Path> FOLDERS = ConcurrentHashMap.newKeySet();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(AtExit::cleanUp, "test-servers-exit"));
    }

    private AtExit() {}

    static void close(ChildProcess process) {
        PROCESSES.add(process);
    }

    static void delete(Path folder) {
        FOLDERS.add(folder);
    }

    private static void cleanUp() {
        PROCESSES.forEach(ChildProcess::close);
        FOLDERS.forEach(folder -> FileSystemUtils.deleteRecursively(folder.toFile()));
    }
}
