package dev.forge.benchmarks;

import dev.forge.benchmarks.Connection.Answer;
import java.util.Map;
import org.springframework.context.ConfigurableApplicationContext;

/** Requests to Spring MVC and to WebFlux. It begins with what a new user writes: a bare annotation on a JSON handler. */
final class HandlerSuite {

    private static final int LOAD = 32;

    private HandlerSuite() {}

    static void run(Bench bench) throws Exception {
        firstRequests(bench, "MVC", bench.guarded);
        otherRequests(bench);
        try (ConfigurableApplicationContext reactive = Endpoints.start(bench, Bench.GUARD, true)) {
            firstRequests(bench, "WebFlux", reactive);
        }
    }

    /** What the starter costs an endpoint that it does not guard. */
    static void unguarded(Bench bench) throws Exception {
        for (boolean reactive : new boolean[] {false, true}) {
            try (ConfigurableApplicationContext with = Endpoints.start(bench, Bench.GUARD, reactive);
                    ConfigurableApplicationContext without = Endpoints.start(bench, Bench.BASE, reactive)) {
                Traffic beside = Traffic.json(bench, with, "/plain");
                Traffic alone = Traffic.json(bench, without, "/plain");
                new Turns((reactive ? "WebFlux" : "MVC") + ", an endpoint with no annotation", "requests/s")
                        .side("with the starter", () -> beside.first(LOAD))
                        .reference("without", () -> alone.first(LOAD))
                        .warmUps(8)
                        .run();
            }
        }
    }

    private static void firstRequests(Bench bench, String stack, ConfigurableApplicationContext server)
            throws Exception {
        Traffic bare = Traffic.json(bench, server, "/guarded");
        Traffic keyed = Traffic.keyed(bench, server, "/guarded");
        Traffic baseline = Traffic.json(bench, server, "/baseline");
        Traffic oneCommand = Traffic.json(bench, server, "/one-command");
        for (int connections : new int[] {LOAD, 1}) {
            new Turns(stack + ", first requests, " + connections + " connections", "requests/s")
                    .side("bare", () -> bare.first(connections))
                    .side("keyed", () -> keyed.first(connections))
                    .reference("baseline", () -> baseline.first(connections))
                    .reference("one command", () -> oneCommand.first(connections))
                    .warmUps(connections == LOAD ? 6 : 1)
                    .run();
        }
        System.out.printf("  - bare: %s; keyed: %s%n", bare.cost(), keyed.cost());
    }

    private static void otherRequests(Bench bench) throws Exception {
        ConfigurableApplicationContext server = bench.guarded;
        try (ConfigurableApplicationContext rehearsing =
                        Endpoints.start(bench, Bench.GUARD, false, Map.of("idempotent.dry-run", true));
                ConfigurableApplicationContext upgrading =
                        Endpoints.start(bench, Bench.GUARD, false, Map.of("idempotent.upgrade.enabled", true))) {
            Traffic bare = Traffic.json(bench, server, "/guarded");
            Traffic keyed = Traffic.keyed(bench, server, "/guarded");
            Traffic baseline = Traffic.json(bench, server, "/baseline");
            Traffic dryRun = Traffic.json(bench, rehearsing, "/guarded");
            Traffic upgraded = Traffic.json(bench, upgrading, "/guarded");
            Traffic step = Traffic.json(bench, server, "/with-step");
            Traffic form = Traffic.form(bench, server);
            Traffic token = Traffic.formWithToken(bench, server);
            new Turns("MVC, other requests, " + LOAD + " connections", "requests/s")
                    .side("dry run", () -> dryRun.first(LOAD))
                    .side("after an upgrade", () -> upgraded.first(LOAD))
                    .side("with a step", () -> step.first(LOAD))
                    .side("form", () -> form.first(LOAD))
                    .side("token and form", () -> token.first(LOAD))
                    .side("refused", () -> bare.repeated(LOAD, Answer.REFUSED))
                    .side("replayed", () -> keyed.repeated(LOAD, Answer.REPLAYED))
                    .reference("baseline", () -> baseline.first(LOAD))
                    .warmUps(3)
                    .run();
            System.out.printf(
                    "  - dry run: %s; after an upgrade: %s; with a step: %s; form: %s; token and form: %s%n",
                    dryRun.cost(), upgraded.cost(), step.cost(), form.cost(), token.cost());
        }
    }
}
