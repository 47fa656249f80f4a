package dev.forge.idempotent;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final String ROOT = "dev.forge.idempotent";

    /** A package may use those in the layers before its own. */
    private static final List<List<String>> LAYERS = List.of(
            List.of(""),
            List.of(".codec.."),
            List.of(".store.."),
            List.of(".engine.."),
            List.of(".key.."),
            List.of(".call.."),
            List.of(".aop..", ".token.."),
            List.of(".web..", ".messaging..", ".rpc..", ".ledger..", ".observe.."),
            List.of(".autoconfigure.."));

    @Test
    void packagesDependOneWay() {
        JavaClasses main = new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importUrl(
                        Idempotent.class.getProtectionDomain().getCodeSource().getLocation());
        for (int i = 0; i < LAYERS.size() - 1; i++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages(LAYERS.subList(i, i + 1)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages(LAYERS.subList(i + 1, LAYERS.size())))
                    .check(main);
        }
        slices().matching(ROOT + ".(*)..").should().beFreeOfCycles().check(main);
        noClasses()
                .that()
                .resideInAPackage(ROOT + ".engine..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", "io.lettuce..", "..store.redis..", "..store.memory..")
                .check(main);
    }

    private static String[] packages(List<List<String>> layers) {
        return layers.stream().flatMap(List::stream).map(name -> ROOT + name).toArray(String[]::new);
    }
}
