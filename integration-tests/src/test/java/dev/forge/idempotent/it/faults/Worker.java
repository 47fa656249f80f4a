package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.AppProcess;
import dev.forge.idempotent.support.Futures;
import dev.forge.idempotent.test.server.Machine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.env.Environment;

/**
 * Makes calls in a JVM of its own. It has no web server, whose graceful shutdown would hide ours. The test gives orders
 * by files in a folder, and the worker reports on its output.
 */
class Worker implements SmartLifecycle {

    private static final int BATCH = 500;

    /** About the largest that counts as part of its record. */
    private static final String RESULT = "paid".repeat(55);

    private final Payments payments;
    private final IdempotentTemplate template;
    private final Path folder;
    private volatile boolean running;

    Worker(Payments payments, IdempotentTemplate template, Environment environment) {
        this.payments = payments;
        this.template = template;
        this.folder = Path.of(environment.getRequiredProperty("worker.folder"));
    }

    /** The test's side. */
    record Remote(AppProcess process, Path folder) implements AutoCloseable {

        static Remote spawn(App.Builder application, String... jvmFlags) {
            Path folder = Machine.scratchFolder("worker");
            return new Remote(application.property("worker.folder", folder).spawn(jvmFlags), folder);
        }

        void order(String verb, String argument) {
            try {
                Files.createFile(folder.resolve(verb + "_" + argument));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        /** Waits for a line that starts so, and returns the rest of it. */
        String await(String start) {
            Pattern line = Pattern.compile("(?m)^" + Pattern.quote(start) + "(.*)\\R");
            Supplier<Optional<String>> rest =
                    () -> line.matcher(process.log()).results().findFirst().map(found -> found.group(1));
            eventually().atMost(Duration.ofMinutes(10)).until(() -> rest.get().isPresent() || !process.isAlive());
            return rest.get()
                    .orElseThrow(() -> new AssertionError(process.log()))
                    .strip();
        }

        @Override
        public void close() {
            process.kill();
        }
    }

    @Override
    public void start() {
        running = true;
        Set<String> seen = ConcurrentHashMap.newKeySet();
        Futures.repeat(
                Futures.timer("worker"),
                Duration.ofMillis(10),
                () -> Stream.of(folder.toFile().list())
                        .filter(seen::add)
                        .forEach(order -> new Thread(() -> obey(order.split("_", 2))).start()));
    }

    private void obey(String[] order) {
        String key = order[1];
        switch (order[0]) {
            case "hold" -> report("paid " + key + " " + payments.payOnShortLease(key, () -> hold(key)));
            case "pay" -> {
                report("paying " + key);
                report("paid " + key + " " + payments.pay(key, Instance::receipt));
            }
            case "flood" -> flood(key);
            default -> {}
        }
    }

    private String hold(String key) {
        String receipt = Instance.receipt();
        report("inside " + key + " " + receipt);
        eventually().until(() -> Files.exists(folder.resolve("finish_" + key)));
        return receipt;
    }

    /** Runs a call for each of some new keys, and reports the heap and the threads in use after them. */
    private void flood(String name) {
        int keys = Integer.parseInt(name.substring(name.indexOf('-') + 1));
        for (int from = 0; from < keys; from += BATCH) {
            List<Integer> items = IntStream.range(from, from + BATCH).boxed().toList();
            assertThat(template.executeEach(
                            Instance.PAY.withMode(Mode.REPLAY),
                            items,
                            item -> name + " " + item,
                            new ParameterizedTypeReference<String>() {},
                            item -> RESULT))
                    .allMatch(IdempotentTemplate.ItemResult::executed);
        }
        // The latest requests are let go of a little later.
        eventually().pollDelay(Instance.TIMEOUT.dividedBy(5)).until(() -> true);
        ManagementFactory.getMemoryMXBean().gc();
        report("flooded " + name + " "
                + ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() + " "
                + ManagementFactory.getThreadMXBean().getThreadCount());
    }

    private static void report(String line) {
        System.out.println(line);
    }

    @Override
    public void stop() {
        running = false;
        report("stopping");
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
