package dev.forge.benchmarks;

import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.test.server.Machine;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.tools.ToolProvider;
import org.springframework.context.ConfigurableApplicationContext;

/** An application with 1,000 guarded methods in 100 beans. Its own classes are loaded anew each time, Spring's are not. */
final class StartUp {

    private static final int BEANS = 100;
    private static final int METHODS = 10;

    private StartUp() {}

    static void run(Bench bench) throws Exception {
        Path folder = Machine.scratchFolder("start-up");
        List<String> javac =
                new ArrayList<>(List.of("-parameters", "-proc:none", "-cp", System.getProperty("java.class.path")));
        for (int bean = 0; bean < BEANS; bean++) {
            StringBuilder source = new StringBuilder("public class Bean" + bean + " {");
            for (int method = 0; method < METHODS; method++) {
                source.append(
                        "@dev.forge.idempotent.Idempotent(key = \"#no\") public void pay" + method + "(String no) {}");
            }
            javac.add(Files.writeString(folder.resolve("Bean" + bean + ".java"), source + "}")
                    .toString());
        }
        Bench.expect(
                "from javac",
                ToolProvider.getSystemJavaCompiler().run(null, null, null, javac.toArray(String[]::new)),
                0);
        new Turns("start-up with 1,000 guarded methods", "ms")
                .side("with the starter", () -> start(bench, folder, Bench.GUARD, BEANS * METHODS))
                .reference("without", () -> start(bench, folder, Bench.BASE, 0))
                .warmUps(0)
                .run();
    }

    private static double start(Bench bench, Path folder, String wanted, int guarded) throws Exception {
        ClassLoader own = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {folder.toUri().toURL()}, own)) {
            Thread.currentThread().setContextClassLoader(loader);
            Class<?>[] beans = new Class<?>[BEANS + 1];
            beans[BEANS] = Counting.class;
            for (int bean = 0; bean < BEANS; bean++) {
                beans[bean] = loader.loadClass("Bean" + bean);
            }
            long started = System.nanoTime();
            try (ConfigurableApplicationContext application = bench.start(wanted, Map.of(), beans)) {
                double millis = (System.nanoTime() - started) / 1e6;
                int found = application.getBean(Counting.class).methods.get();
                Bench.expect("guarded methods", found, guarded);
                return millis;
            }
        } finally {
            Thread.currentThread().setContextClassLoader(own);
        }
    }

    static final class Counting implements Integration {

        final AtomicInteger methods = new AtomicInteger();

        @Override
        public Guard adapt(GuardedMethod method, Guard next) {
            methods.incrementAndGet();
            return next;
        }
    }
}
