package dev.forge.idempotent;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final String ROOT = "dev.forge.idempotent";

    /** A package may use those in the rows before its own, and none beside it. The root package has the empty name. */
    private static final List<List<String>> LAYERS = List.of(
            List.of("", "support"),
            List.of("spi"),
            List.of("codec", "store", "engine"),
            List.of("caller"),
            List.of("key"),
            List.of("token"),
            List.of("call"),
            List.of("template", "aop"),
            List.of("web", "messaging", "rpc", "scheduling", "ledger"),
            List.of("upgrade"),
            List.of("autoconfigure"),
            List.of("observe"));

    static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importUrl(Idempotent.class.getProtectionDomain().getCodeSource().getLocation());

    private static final List<JavaClass> TYPES = MAIN.stream()
            .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
            .toList();

    @Test
    void packagesDependOneWay() {
        assertThat(MAIN.stream().flatMap(type -> type.getDirectDependenciesFromSelf().stream()))
                .filteredOn(use -> use.getTargetClass().getPackageName().startsWith(ROOT))
                .filteredOn(use -> !room(use.getOriginClass()).equals(room(use.getTargetClass())))
                .filteredOn(use -> layer(use.getOriginClass()) <= layer(use.getTargetClass()))
                .isEmpty();
        slices().matching(ROOT + ".(*)..").should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void engineKnowsNeitherSpringNorADriver() {
        noClasses()
                .that()
                .resideInAPackage(ROOT + ".engine..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", "io.lettuce..")
                .check(MAIN);
    }

    @Test
    void eachPackageCanBeSeenAtAGlance() {
        assertThat(TYPES.stream().collect(groupingBy(JavaClass::getPackageName, counting())))
                .allSatisfy((name, files) -> assertThat(files).as(name).isLessThanOrEqualTo(26));
    }

    @Test
    void onlyOnePackageNamesAFormerVersion() throws IOException {
        Pattern former = Pattern.compile("(?i)version ?[12]\\b|release 0\\.\\d");
        try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
            assertThat(files.filter(Files::isRegularFile))
                    .filteredOn(file -> former.matcher(contentOf(file.toFile())).find())
                    .isNotEmpty()
                    .allMatch(file -> file.getParent().endsWith("upgrade"));
        }
    }

    @Test
    void oneClassForEachLibraryReadsItsPrivateFields() {
        assertThat(MAIN.stream().flatMap(type -> type.getDirectDependenciesFromSelf().stream()))
                .filteredOn(use -> List.of("DirectFieldAccessor", "PrivateFields")
                        .contains(use.getTargetClass().getSimpleName()))
                .extracting(use -> use.getOriginClass().getSimpleName())
                .containsOnly(
                        "KotlinResult",
                        "LettuceLinks",
                        "ListenerAdapters",
                        "PrivateFields",
                        "RocketMqInternals",
                        "SpringAmqp",
                        "SpringCloudStream",
                        "SpringInternals",
                        "SpringJms",
                        "SpringKafka");
    }

    @Test
    void noTwoTypesShareAName() {
        assertThat(TYPES).extracting(JavaClass::getSimpleName).doesNotHaveDuplicates();
    }

    private static String room(JavaClass type) {
        return (type.getPackageName() + ".").substring(ROOT.length() + 1).split("\\.", 2)[0];
    }

    private static int layer(JavaClass type) {
        return LAYERS.indexOf(LAYERS.stream()
                .filter(layer -> layer.contains(room(type)))
                .findFirst()
                .orElseThrow(() -> new AssertionError(type.getPackageName() + " has no layer")));
    }
}
