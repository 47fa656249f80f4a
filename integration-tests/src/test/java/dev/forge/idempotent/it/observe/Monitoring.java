package dev.forge.idempotent.it.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.forge.idempotent.test.server.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.Yaml;

/** Has Prometheus's own query engine evaluate what the project ships for it. */
final class Monitoring {

    static final Path FOLDER = Path.of("../../ops");

    private static final Pattern SELECTOR = Pattern.compile("(?<![:\\w])idempotent_\\w+");
    private static final Pattern OUTCOMES = Pattern.compile("outcome=~?\"([^\"]+)\"");

    private Monitoring() {}

    /** Each panel must show something, and each metric and outcome that a panel or a rule names must be there. */
    static void checkQueriesAgainst(String scrape) throws IOException, InterruptedException {
        String dashboard = Files.readString(FOLDER.resolve("dashboard.json"));
        List<String> queries = new ArrayList<>(JsonPath.<List<String>>read(dashboard, "$..expr"));
        assertThat(queries).isNotEmpty();
        String named = queries + dashboard + Files.readString(FOLDER.resolve("alerts.yml"));
        SELECTOR.matcher(named).results().map(MatchResult::group).distinct().forEach(queries::add);
        OUTCOMES.matcher(named)
                .results()
                .flatMap(outcomes -> Pattern.compile("\\|").splitAsStream(outcomes.group(1)))
                .forEach(outcome -> queries.add("idempotent_calls_total{outcome=\"" + outcome + "\"}"));

        Map<String, Object> test = Map.of(
                "interval", "1m",
                "input_series",
                        scrape.lines()
                                .filter(line -> line.startsWith("idempotent_"))
                                .map(Monitoring::series)
                                .toList(),
                "promql_expr_test",
                        queries.stream().map(Monitoring::findsSomething).toList());
        Path file = Machine.scratchFolder("promtool").resolve("test.yml");
        promtool(Files.writeString(file, new Yaml().dump(Map.of("tests", List.of(test)))));
    }

    static void promtool(Path tests) throws IOException, InterruptedException {
        Path program = Machine.program("promtool").orElseThrow(() -> Machine.missing("promtool"));
        Process process = new ProcessBuilder(program.toString(), "test", "rules", tests.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }

    private static Map<String, String> series(String line) {
        return Map.of("series", line.substring(0, line.lastIndexOf(' ')), "values", "0+1x5");
    }

    private static Map<String, Object> findsSomething(String query) {
        String filled = query.replace("$job", ".*").replaceAll("\\$__(rate_interval|range)", "5m");
        return Map.of(
                "expr",
                "count(" + filled + ") > bool 0",
                "eval_time",
                "5m",
                "exp_samples",
                List.of(Map.of("labels", "{}", "value", 1)));
    }
}
