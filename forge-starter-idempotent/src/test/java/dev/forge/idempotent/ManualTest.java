package dev.forge.idempotent;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the manual to the code. */
class ManualTest {

    private static final Path ROOT = Path.of("..");
    private static final String REFERENCE = read(ROOT.resolve("docs/annotation.md"));

    @Test
    void referenceHasEachPropertyWithItsDefault() throws IOException {
        Map<String, String> generated = new TreeMap<>();
        Path metadata = Path.of("target/classes/META-INF/spring-configuration-metadata.json");
        for (JsonNode property : new ObjectMapper().readTree(metadata.toFile()).get("properties")) {
            assertThat(property.path("description").asText())
                    .as(property.toString())
                    .isNotBlank();
            generated.put(
                    property.get("name").asText(),
                    property.path("defaultValue").asText().replaceAll("[\\[\\]]", ""));
        }
        generated.keySet().removeIf(name -> !name.startsWith("idempotent."));
        assertThat(matches("(?m)^\\| `(idempotent\\.[^`]+)` \\| `?([^`|]*)", REFERENCE)
                        .collect(Collectors.toMap(row -> row.group(1), row -> row.group(2))))
                .isEqualTo(generated);
    }

    @Test
    void referenceHasEachAttributeAndError() {
        Stream<String> names = Stream.concat(
                Arrays.stream(Idempotent.class.getDeclaredMethods()).map(Method::getName),
                Arrays.stream(ErrorCode.values()).map(ErrorCode::code));
        assertThat(names).allMatch(name -> REFERENCE.contains("\n| `" + name + "` |"));
    }

    @Test
    void eachLineOfASnippetIsInCodeThatCompiles() throws IOException {
        String code = files(".java").stream()
                .map(ManualTest::read)
                .map(ManualTest::squeeze)
                .collect(Collectors.joining());
        List<String> strays = new ArrayList<>();
        for (Path page : files(".md")) {
            matches("(?s)```java\n(.*?)```", read(page))
                    .flatMap(snippet -> snippet.group(1).lines())
                    .filter(line -> !code.contains(squeeze(line.replaceFirst("(^|\\s)// .*| [.]{3} }", ""))))
                    .forEach(line -> strays.add(page.getFileName() + ": " + line.strip()));
        }
        assertThat(strays).isEmpty();
    }

    @Test
    void linksLeadToFiles() throws IOException {
        for (Path page : files(".md")) {
            matches("]\\((?!http)([^)#]+)", read(page))
                    .forEach(link -> assertThat(page.resolveSibling(link.group(1)))
                            .as("in %s", page)
                            .exists());
        }
    }

    private static Stream<MatchResult> matches(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results();
    }

    private static String squeeze(String code) {
        return code.replaceAll("\\s", "");
    }

    private static List<Path> files(String ending) throws IOException {
        try (Stream<Path> all = Files.walk(ROOT)) {
            List<Path> found = all.filter(path ->
                            path.toString().endsWith(ending) && !path.toString().contains("/target/"))
                    .toList();
            assertThat(found).isNotEmpty();
            return found;
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
