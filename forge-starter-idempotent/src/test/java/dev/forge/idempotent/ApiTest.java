package dev.forge.idempotent;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaPackage;
import dev.forge.idempotent.support.Internal;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.util.ObjectUtils;

/** Holds what users may rely on to a listing, so that a change to it shows in review. */
class ApiTest {

    private static final String ROOT = "dev.forge.idempotent";
    private static final Set<String> PACKAGES = Set.of(ROOT, ROOT + ".spi");
    private static final Path LISTING = Path.of("api.txt");

    /** The types in internal packages that the manual names. */
    private static final Set<String> TYPES = Set.of(
            "BinaryResultCodec",
            "IdempotentFeign",
            "IdempotentGrpc",
            "IdempotentHttp",
            "IdempotentJobs",
            "ReactiveTokenService",
            "Replayed",
            "RequestWork");

    @Test
    void documentedApiIsAsListed() throws IOException {
        List<String> api = ArchitectureTest.MAIN.stream()
                .filter(type -> PACKAGES.contains(type.getPackageName()) || TYPES.contains(type.getSimpleName()))
                .map(JavaClass::reflect)
                .filter(type -> isVisible(type.getModifiers()))
                .sorted(Comparator.comparing(Class::getName))
                .flatMap(ApiTest::linesOf)
                .toList();
        if (Boolean.getBoolean("api.update")) {
            Files.write(LISTING, api);
        }
        assertThat(api)
                .as("If the change is meant, run this test with -Dapi.update=true, and add it to the changelog")
                .containsExactlyElementsOf(Files.readAllLines(LISTING));
    }

    @Test
    void everyOtherPackageIsMarkedInternal() {
        assertThat(ArchitectureTest.MAIN.stream().map(JavaClass::getPackage).distinct())
                .filteredOn(each -> !each.isAnnotatedWith(Internal.class))
                .extracting(JavaPackage::getName)
                .containsExactlyInAnyOrderElementsOf(PACKAGES);
    }

    private static Stream<String> linesOf(Class<?> type) {
        String supertypes = Stream.concat(
                        Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .map(Type::getTypeName)
                .filter(name -> !name.equals(Object.class.getName()))
                .map(name -> " : " + name)
                .collect(joining());
        Stream<String> members = Stream.<Member[]>of(
                        type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())
                .flatMap(Arrays::stream)
                .filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic())
                .map(member -> "    " + withoutPackages(signature(member).replace(type.getName() + ".", "")))
                .sorted();
        return Stream.concat(Stream.of(type.getName() + withoutPackages(supertypes)), members);
    }

    private static String signature(Member member) {
        if (member instanceof Method method && method.getDefaultValue() != null) {
            return method.toGenericString() + " default <" + ObjectUtils.nullSafeToString(method.getDefaultValue())
                    + ">";
        }
        return member instanceof Executable code ? code.toGenericString() : ((Field) member).toGenericString();
    }

    private static String withoutPackages(String text) {
        return text.replaceAll("\\b([a-z]\\w*\\.)+(?=[A-Z])", "");
    }

    private static boolean isVisible(int modifiers) {
        return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
    }
}
