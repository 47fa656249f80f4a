package dev.forge.idempotent.it.outside;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.test.RedisServer;
import dev.forge.idempotent.test.server.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.springframework.boot.SpringBootVersion;
import org.springframework.util.FileSystemUtils;

/**
 * An application outside the checkout, on the starter as it is published, which keeps its cache and its repository. Its tests add an
 * integration and a store of their own.
 */
@EnabledIfSystemProperty(named = "outside.maven", matches = ".+", disabledReason = "Needs the jar that Maven packages")
class OutsideIT {

    private static final String VERSION = System.getProperty("outside.version");
    private static final String BOOT = SpringBootVersion.getVersion();
    private static final String RECEIPT = "> Receipt[paid=9.50]";

    private final Path scratch = Machine.scratchFolder("outside");
    private final Path repository = scratch.resolve("repository");
    private final Path shop = scratch.resolve("shop");

    @Test
    void paysOnceAcrossTwoRunsWithNothingButTheStarter() throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            install();
            Path jar = build();

            try (ZipFile libraries = new ZipFile(jar.toFile())) {
                assertThat(libraries.stream().map(ZipEntry::getName).filter(name -> name.endsWith(".jar")))
                        .contains("BOOT-INF/lib/spring-boot-" + BOOT + ".jar")
                        .noneMatch(name ->
                                name.matches(".*(web|servlet|jackson|actuator|health|micrometer-core|data-redis).*"));
            }
            assertThat(run(jar, redis)).containsExactly("> charged", RECEIPT, RECEIPT, "> conflict");
            assertThat(run(jar, redis)).containsExactly(RECEIPT, RECEIPT, "> conflict");
        }
    }

    @Test
    void ownIntegrationAndStoreNeedNothingButTheSpi() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("../outside/src/test/java/extension"))) {
            assertThat(files)
                    .isNotEmpty()
                    .allSatisfy(file -> assertThat(Files.readString(file))
                            .doesNotContainPattern("dev\\.forge\\.idempotent\\.(?!spi\\.|test\\.)[a-z]"));
        }
    }

    /** The scratch repository links to the user's for every group but ours, so little is downloaded. */
    private void install() throws Exception {
        Path own = Path.of(System.getProperty("outside.repository"));
        link(own, repository, "dev");
        link(own.resolve("dev"), repository.resolve("dev"), "forge");
        for (String module : List.of("forge-starter-idempotent", "forge-starter-idempotent-test")) {
            Path target = Path.of("../..", module, "target").toRealPath();
            maven(
                    scratch,
                    "install:install-file",
                    "-Dfile=" + target.resolve(module + "-" + VERSION + ".jar"),
                    "-DpomFile=" + target.resolve(".flattened-pom.xml"));
        }
    }

    private static void link(Path from, Path into, String except) throws IOException {
        Files.createDirectories(into);
        try (Stream<Path> groups = Files.isDirectory(from) ? Files.list(from) : Stream.empty()) {
            for (Path group : groups.filter(path -> !path.endsWith(except)).toList()) {
                Files.createSymbolicLink(into.resolve(group.getFileName()), group);
            }
        }
    }

    private Path build() throws Exception {
        FileSystemUtils.copyRecursively(Path.of("../outside"), shop);
        Path pom = shop.resolve("pom.xml");
        Files.writeString(
                pom, Files.readString(pom).replace("BOOT_VERSION", BOOT).replace("STARTER_VERSION", VERSION));
        assertThat(maven(shop, "package"))
                .containsPattern("Tests run: [1-9]\\d*, .*Skipped: 0.* extension.MapStoreTest")
                .containsPattern("Tests run: [1-9]\\d*, .*Skipped: 0.* extension.CommandIntegrationTest");
        return shop.resolve("target/shop-1.jar");
    }

    private String maven(Path folder, String... arguments) throws Exception {
        String mvn = Path.of(System.getProperty("outside.maven"), "bin", "mvn").toString();
        List<String> command = new ArrayList<>(List.of(mvn, "--batch-mode", "-Dmaven.repo.local=" + repository));
        command.addAll(List.of(arguments));
        ProcessBuilder maven = new ProcessBuilder(command).directory(folder.toFile());
        maven.environment().keySet().removeAll(List.of("MAVEN_PROJECTBASEDIR", "MAVEN_BASEDIR"));
        maven.environment().put("JAVA_HOME", System.getProperty("java.home"));
        maven.environment().merge("MAVEN_OPTS", "-XX:TieredStopAtLevel=1", (theirs, ours) -> theirs + " " + ours);
        return execute(maven);
    }

    private List<String> run(Path jar, RedisServer redis) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(
                List.of(java, "-XX:TieredStopAtLevel=1", "-jar", jar.toString(), "--idempotent.redis.timeout=10s"));
        redis.properties().forEach((name, value) -> command.add("--" + name + "=" + value));
        String output = execute(new ProcessBuilder(command).directory(shop.toFile()));
        assertThat(output)
                .doesNotContain(" WARN ", " ERROR ")
                .contains("cache: ConcurrentMapCacheManager", "repositories: 1");
        return output.lines().filter(line -> line.startsWith("> ")).toList();
    }

    private String execute(ProcessBuilder command) throws Exception {
        Path log = scratch.resolve("log");
        Process process =
                command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        process.waitFor(10, TimeUnit.MINUTES);
        int status = process.destroyForcibly().waitFor();
        String output = Files.readString(log);
        assertThat(status).as("%s printed:%n%s", command.command(), output).isZero();
        return output;
    }
}
