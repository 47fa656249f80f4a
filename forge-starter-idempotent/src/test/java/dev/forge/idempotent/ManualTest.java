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
import java.util.Locale;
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

    /** The parts of a snippet may come from different files. A blank line, a comment or an ellipsis ends one. */
    private static final String GAP = "\n\\s*\n|(^|\\s)//.*|\\s[.]{3}(\\s+})?";

    /** A comment, a text block, a string, a character, a word or a sign. */
    private static final Pattern TOKEN =
            Pattern.compile("(?s)//[^\n]*|/\\*.*?\\*/|\"{3}.*?\"{3}|\"(?:[^\"\\\\]++|\\\\.)*+\"|'\\\\?.'|\\w+|\\S");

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
    void eachPartOfASnippetIsCodeThatCompiles() throws IOException {
        List<String> sources =
                sources().map(ManualTest::read).map(ManualTest::tokens).toList();
        List<String> strays = new ArrayList<>();
        for (Path page : files(".md")) {
            matches("(?s)```java\n(.*?)```", read(page))
                    .flatMap(snippet -> Arrays.stream(snippet.group(1).split(GAP)))
                    .filter(part -> sources.stream().noneMatch(source -> hasInOrder(source, part)))
                    .forEach(part -> strays.add(page.getFileName() + ": " + part.strip()));
        }
        assertThat(strays).isEmpty();
    }

    @Test
    void commentStringPartOfANameOrOtherOrderIsNoMatch() {
        String snippet = "pay(order);\nship(order);";
        assertThat(hasInOrder(tokens("pay( order ) ; log(); ship(order);"), snippet))
                .isTrue();
        assertThat(List.of("// pay(order);", "/* pay(order); */", "log(\"pay(order);\");", "repay(order);"))
                .noneMatch(code -> hasInOrder(tokens(code + "\nship(order);"), snippet));
        assertThat(hasInOrder(tokens("ship(order); pay(order);"), snippet)).isFalse();
    }

    @Test
    void eachTestThatIsNamedExists() throws IOException {
        Map<String, String> classes = sources()
                .collect(Collectors.toMap(
                        file -> file.getFileName().toString().replace(".java", ""), ManualTest::read, String::concat));
        List<String> strays = new ArrayList<>();
        for (Path page : files(".md")) {
            matches("`([A-Z]\\w*(?:IT|Test|Contract))(?:[.#](\\w+))?`", read(page))
                    .filter(name -> !declares(classes, name.group(1), name.group(2)))
                    .forEach(name -> strays.add(page.getFileName() + ": " + name.group()));
        }
        assertThat(strays).isEmpty();
    }

    @Test
    void linksLeadToFilesAndTheirHeadings() throws IOException {
        List<String> strays = new ArrayList<>();
        for (Path page : files(".md")) {
            matches("]\\((?!http)([^)#]*)(?:#([^)]+))?\\)", read(page))
                    .filter(link ->
                            !exists(link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1)), link.group(2)))
                    .forEach(link -> strays.add(page.getFileName() + ": " + link.group()));
        }
        assertThat(strays).isEmpty();
    }

    @Test
    void pagesForContributorsAreCheckedAndListed() throws IOException {
        Path folder = ROOT.resolve("docs/contributing");
        String index = read(ROOT.resolve("CONTRIBUTING.md"));
        assertThat(files(".md"))
                .filteredOn(page -> page.startsWith(folder))
                .isNotEmpty()
                .allMatch(page -> index.contains("(docs/contributing/" + page.getFileName()));
    }

    @Test
    void chineseFirstPageHasTheSameSnippets() {
        assertThat(snippets("docs/start.zh-CN.md")).isNotEmpty().isEqualTo(snippets("docs/start.md"));
    }

    /** The page's code blocks, without the comments in their YAML, which are translated. */
    private static List<String> snippets(String page) {
        return matches("(?s)```.*?```", read(ROOT.resolve(page)))
                .map(snippet -> snippet.group().replaceAll(" +# .*", ""))
                .toList();
    }

    /** Whether the file exists, and has a heading to which GitHub gives the anchor, if there is one. */
    private static boolean exists(Path file, String anchor) {
        return Files.exists(file)
                && (anchor == null
                        || matches("(?m)^#+ (.*)", read(file))
                                .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
                                .map(heading ->
                                        heading.replaceAll("(?U)[^\\w -]", "").replace(' ', '-'))
                                .anyMatch(anchor::equals));
    }

    private static Stream<MatchResult> matches(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results();
    }

    private static boolean hasInOrder(String source, String part) {
        int from = 0;
        for (String line : part.lines().map(ManualTest::tokens).toList()) {
            from = source.indexOf(line, from);
            if (from < 0) {
                return false;
            }
            from += line.length() - 1;
        }
        return true;
    }

    /** The code without its comments, with each token on a line of its own. */
    private static String tokens(String code) {
        return TOKEN.matcher(code)
                .results()
                .map(MatchResult::group)
                .filter(token -> !token.startsWith("//") && !token.startsWith("/*"))
                .map(token -> token.replaceAll("\n\\s*", " ") + "\n")
                .collect(Collectors.joining("", "\n", ""));
    }

    /** Whether the class exists, and it or a superclass has the method, if one is given. */
    private static boolean declares(Map<String, String> classes, String name, String method) {
        String code = classes.get(name);
        return code != null
                && (method == null
                        || code.contains("void " + method + "(")
                        || matches("class " + name + " extends (\\w+)", code)
                                .anyMatch(parent -> declares(classes, parent.group(1), method)));
    }

    private static Stream<Path> sources() throws IOException {
        return files(".java").stream().filter(file -> file.toString().matches(".*/src/(main|test)/java/.*"));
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
