package dev.forge.idempotent.it.outside;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.test.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.springframework.boot.SpringBootVersion;

/**
 * An application outside the checkout, on the starter as it is published, which keeps its cache and its repository. Its tests add an
 * integration and a store of their own.
 */
@EnabledIfSystemProperty(named = "outside.maven", matches = ".+", disabledReason = "Needs the jar that Maven packages")
class OutsideIT {

    private static final String BOOT = SpringBootVersion.getVersion();
    private static final String RECEIPT = "> Receipt[paid=9.50]";

    @Test
    void paysOnceAcrossTwoRunsWithNothingButTheStarter() throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            OutsideProject shop = OutsideProject.copyOf("outside");
            Path jar = build(shop);

            try (ZipFile libraries = new ZipFile(jar.toFile())) {
                assertThat(libraries.stream().map(ZipEntry::getName).filter(name -> name.endsWith(".jar")))
                        .contains("BOOT-INF/lib/spring-boot-" + BOOT + ".jar")
                        .noneMatch(name ->
                                name.matches(".*(web|servlet|jackson|actuator|health|micrometer-core|data-redis).*"));
            }
            assertThat(run(shop, jar, redis)).containsExactly("> charged", RECEIPT, RECEIPT, "> conflict");
            assertThat(run(shop, jar, redis)).containsExactly(RECEIPT, RECEIPT, "> conflict");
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

    private static Path build(OutsideProject shop) throws Exception {
        assertThat(shop.maven(List.of("package")))
                .containsPattern("Tests run: [1-9]\\d*, .*Skipped: 0.* extension.MapStoreTest")
                .containsPattern("Tests run: [1-9]\\d*, .*Skipped: 0.* extension.CommandIntegrationTest");
        return shop.folder().resolve("target/shop-1.jar");
    }

    private static List<String> run(OutsideProject shop, Path jar, RedisServer redis) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("-jar", jar.toString(), "--idempotent.redis.timeout=10s"));
        redis.properties().forEach((name, value) -> arguments.add("--" + name + "=" + value));
        String output = shop.java(arguments);
        assertThat(output)
                .doesNotContain(" WARN ", " ERROR ")
                .contains("cache: ConcurrentMapCacheManager", "repositories: 1");
        return output.lines().filter(line -> line.startsWith("> ")).toList();
    }
}
