package dev.forge.benchmarks;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.LogFactory;

/** Runs the named suites, or all, on one Redis, and prints their figures as Markdown. */
public final class Benchmarks {

    private interface Suite {
        void run(Bench bench) throws Exception;
    }

    private Benchmarks() {}

    public static void main(String[] arguments) {
        Map<String, Suite> suites = new LinkedHashMap<>();
        suites.put("handlers", HandlerSuite::run);
        suites.put("calls", CallSuite::run);
        suites.put("interfaces", InterfaceSuite::run);
        suites.put("cluster", Cluster::run);
        suites.put("latency", LatencySuite::run);
        suites.put("conditions", ConditionSuite::run);
        suites.put("memory", SizeSuite::memory);
        suites.put("sizes", SizeSuite::run);
        suites.put("bodies", LargeBodies::run);
        suites.put("unguarded", HandlerSuite::unguarded);
        suites.put("listeners", ListenerSuite::run);
        suites.put("stream", StreamSuite::run);
        suites.put("rpc", RpcSuite::run);
        suites.put("clients", HttpClientSuite::run);
        suites.put("jobs", JobSuite::run);
        suites.put("grpc", GrpcSuite::run);
        suites.put("graphql", GraphQlSuite::run);
        suites.put("operating", OperatingSuite::run);
        List<String> wanted = arguments.length == 0 ? List.copyOf(suites.keySet()) : List.of(arguments);
        int status = 0;
        try (Bench bench = new Bench()) {
            for (String name : wanted) {
                Suite suite = suites.get(name);
                if (suite == null) {
                    throw new IllegalArgumentException(
                            "There is no suite " + name + ". Name any of " + suites.keySet());
                }
                System.out.printf("%n## %s%n%n", name);
                suite.run(bench);
            }
        } catch (Exception e) {
            LogFactory.getLog(Benchmarks.class).error("The benchmark failed", e);
            status = 1;
        }
        // Dubbo leaves threads behind.
        System.exit(status);
    }
}
