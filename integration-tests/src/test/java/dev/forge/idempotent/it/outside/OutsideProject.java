package dev.forge.idempotent.it.outside;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.test.server.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.boot.SpringBootVersion;
import org.springframework.util.FileSystemUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.util.function.ThrowingSupplier;

/** A Maven project outside the checkout, whose repository has the starter and the test kit as they are published. */
record OutsideProject(Path folder) {

    private static final String VERSION = System.getProperty("outside.version");
    private static final Supplier<Path> REPOSITORY = SingletonSupplier.of(ThrowingSupplier.of(OutsideProject::install));

    /** Copies a folder of {@code integration-tests}, and fills in the versions of its pom. */
    static OutsideProject copyOf(String name) throws IOException {
        Path folder = Machine.scratchFolder(name);
        FileSystemUtils.copyRecursively(Path.of("..", name), folder);
        Path pom = folder.resolve("pom.xml");
        Files.writeString(
                pom,
                Files.readString(pom)
                        .replace("BOOT_VERSION", SpringBootVersion.getVersion())
                        .replace("STARTER_VERSION", VERSION));
        return new OutsideProject(folder);
    }

    /** The scratch repository links to the user's for every group but ours, so little is downloaded. */
    private static Path install() throws Exception {
        OutsideProject scratch = new OutsideProject(Machine.scratchFolder("maven"));
        Path repository = scratch.folder.resolve("repository");
        Path own = Path.of(System.getProperty("outside.repository"));
        link(own, repository, "dev");
        link(own.resolve("dev"), repository.resolve("dev"), "forge");
        for (String module : List.of("forge-starter-idempotent", "forge-starter-idempotent-test")) {
            Path target = Path.of("../..", module, "target").toRealPath();
            scratch.maven(
                    repository,
                    List.of(
                            "install:install-file",
                            "-Dfile=" + target.resolve(module + "-" + VERSION + ".jar"),
                            "-DpomFile=" + target.resolve(".flattened-pom.xml")));
        }
        return repository;
    }

    private static void link(Path from, Path into, String except) throws IOException {
        Files.createDirectories(into);
        try (Stream<Path> groups = Files.isDirectory(from) ? Files.list(from) : Stream.empty()) {
            for (Path group : groups.filter(path -> !path.endsWith(except)).toList()) {
                Files.createSymbolicLink(into.resolve(group.getFileName()), group);
            }
        }
    }

    String maven(List<String> arguments) throws Exception {
        return maven(REPOSITORY.get(), arguments);
    }

    private String maven(Path repository, List<String> arguments) throws Exception {
        String mvn = Path.of(System.getProperty("outside.maven"), "bin", "mvn").toString();
        List<String> command = new ArrayList<>(List.of(mvn, "--batch-mode", "-Dmaven.repo.local=" + repository));
        command.addAll(arguments);
        ProcessBuilder maven = new ProcessBuilder(command);
        maven.environment().keySet().removeAll(List.of("MAVEN_PROJECTBASEDIR", "MAVEN_BASEDIR"));
        maven.environment().put("JAVA_HOME", System.getProperty("java.home"));
        maven.environment().merge("MAVEN_OPTS", "-XX:TieredStopAtLevel=1", (theirs, ours) -> theirs + " " + ours);
        return execute(maven);
    }

    String java(List<String> arguments) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(List.of(java, "-XX:TieredStopAtLevel=1"));
        command.addAll(arguments);
        return execute(new ProcessBuilder(command));
    }

    /** Returns what the command has printed, and fails unless it has succeeded. */
    private String execute(ProcessBuilder command) throws Exception {
        Path log = folder.resolve("log");
        Process process = command.directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        process.waitFor(10, TimeUnit.MINUTES);
        int status = process.destroyForcibly().waitFor();
        String output = Files.readString(log);
        assertThat(status).as("%s printed:%n%s", command.command(), output).isZero();
        return output;
    }
}
