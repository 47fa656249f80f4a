package dev.forge.idempotent.it.outside;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.it.support.Servers;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The packaged jar on the oldest Spring Boot and libraries that it supports, and on one that is too old. */
@EnabledIfSystemProperty(named = "outside.maven", matches = ".+", disabledReason = "Needs the jar that Maven packages")
class OldestBootIT {

    /** What the code reaches only where it is there. Add to this only together with such a check. */
    private static final Set<String> BEHIND_A_CHECK = Set.of(
            "KeyInterceptor uses HttpRequest.getAttributes",
            "KeyInterceptor uses RestClient$RequestHeadersSpec.attributes",
            "ManualAck overrides isOutOfOrderCommit",
            "SpringKafka uses Acknowledgment.isOutOfOrderCommit",
            "ServletEntry uses WebAsyncManager.getAsyncWebRequest",
            "SpringAmqp uses AbstractMessageListenerContainer.getErrorHandler",
            "SpringKafka uses AsyncRepliesAware",
            "SpringKafka uses ContainerProperties.getKafkaAwareTransactionManager",
            "SpringKafka uses DestinationTopicContainer.getDltFor",
            "TransactionTracker overrides savepoint",
            "TransactionTracker overrides savepointRollback",
            "WriteAccess uses Access",
            "WriteAccess uses EndpointAccessResolver",
            "WriteAccess uses PropertiesEndpointAccessResolver");

    @Test
    void guardsEachKindOfMethodOnBoot32() throws Exception {
        Map<String, Object> settings = new LinkedHashMap<>(Servers.redis().properties());
        settings.putAll(Servers.rabbit());
        settings.put("spring.kafka.bootstrap-servers", Servers.kafka());
        settings.put("run", UUID.randomUUID());
        List<String> arguments = new ArrayList<>(List.of("test"));
        settings.forEach((name, value) -> arguments.add("-D" + name + "=" + value));

        assertThat(OutsideProject.copyOf("oldest-boot").maven(arguments))
                .containsPattern("Tests run: [1-9]\\d*, .*Skipped: 0.* shop.ShopTest")
                .doesNotContain("NoSuchMethodError", "NoClassDefFoundError", "AbstractMethodError");
    }

    @Test
    void usesNothingThatBoot32Lacks() throws Exception {
        // A library that the old application does not have is taken from this class path.
        Map<String, URL> jars = new LinkedHashMap<>();
        List<String> files = new ArrayList<>(classPathOf(OutsideProject.copyOf("oldest-boot")));
        files.addAll(List.of(System.getProperty("java.class.path").split(File.pathSeparator)));
        for (String file : files) {
            File jar = new File(file);
            jars.putIfAbsent(
                    jar.getName().replaceFirst("-\\d.*", ""), jar.toURI().toURL());
        }

        try (URLClassLoader older =
                new URLClassLoader(jars.values().toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            Linkage linkage = new Linkage(getClass().getClassLoader(), older);
            assertThat(linkage.gapsOf(packaged("forge-starter-idempotent")))
                    .containsExactlyInAnyOrderElementsOf(BEHIND_A_CHECK);
            assertThat(linkage.gapsOf(packaged("forge-starter-idempotent-test")))
                    .isEmpty();
        }
    }

    @Test
    void boot2IsToldWhatItNeeds() throws Exception {
        OutsideProject shop = OutsideProject.copyOf("boot2");

        String output = shop.java(List.of("-cp", String.join(File.pathSeparator, classPathOf(shop)), "Shop.java"));

        assertThat(output)
                .contains(
                        "> forge-starter-idempotent needs Spring Boot 3.2 or later, and this application has 2.7.18.");
    }

    private static List<String> classPathOf(OutsideProject project) throws Exception {
        project.maven(List.of("dependency:build-classpath", "-Dmdep.outputFile=classpath"));
        return List.of(Files.readString(project.folder().resolve("classpath")).split(File.pathSeparator));
    }

    private static Path packaged(String module) {
        return Path.of("../..", module, "target", module + "-" + System.getProperty("outside.version") + ".jar");
    }
}
