package dev.forge.idempotent.it.faults;

import static dev.forge.idempotent.it.support.RedisAdmin.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.test.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

class LoadIT {

    private static final int KEYS = Integer.getInteger("idempotent.test.keys", 25_000);
    private static final int WAITERS = 4;

    @Test
    void distinctKeysLeaveHeapAndThreadsBoundedInHealthAndInAnOutage() {
        try (RedisServer redis = RedisServer.start();
                Worker.Remote worker = Worker.Remote.spawn(
                        Instance.application(Worker.class)
                                .redis(redis)
                                .property("idempotent.unconfirmed.max-records", KEYS / 10),
                        "-Xms64m",
                        "-Xmx256m",
                        "-XX:MarkSweepDeadRatio=0",
                        "-XX:+ExitOnOutOfMemoryError")) {
            assertBounded(worker, "health");
            assertThat(Integer.parseInt(new RedisAdmin(redis).run("DBSIZE"))).isGreaterThanOrEqualTo(KEYS);
            redis.stop();
            assertBounded(worker, "outage");
        }
    }

    @Test
    void defaultLimitsKeepALongOutageWithinASmallHeap() {
        try (RedisServer redis = RedisServer.start();
                Worker.Remote worker = Worker.Remote.spawn(
                        Instance.application(Worker.class).redis(redis),
                        "-Xmx128m",
                        "-XX:MarkSweepDeadRatio=0",
                        "-XX:+ExitOnOutOfMemoryError")) {
            redis.stop();
            long before = flood(worker, "first-500")[0];

            long after = flood(worker, "many-30000")[0];

            System.out.printf("An outage on a heap of 128 MB took %d KB%n", (after - before) / 1024);
            assertThat(after - before).isLessThan((128 << 20) / 8);
        }
    }

    /** The first fifth of the keys fills whatever has a bound. After it, a key may leave 100 bytes behind, as noise. */
    private static void assertBounded(Worker.Remote worker, String phase) {
        long[] before = flood(worker, phase + "1-" + KEYS / 5);
        long start = System.nanoTime();
        long[] after = flood(worker, phase + "2-" + KEYS);
        System.out.printf(
                "%d keys in %s: %d ms, heap %d to %d KB, threads %d to %d%n",
                KEYS,
                phase,
                (System.nanoTime() - start) / 1_000_000,
                before[0] / 1024,
                after[0] / 1024,
                before[1],
                after[1]);

        assertThat(after[0] - before[0]).as("heap in " + phase).isLessThan(100L * KEYS);
        assertThat(after[1] - before[1]).as("threads in " + phase).isLessThan(5);
    }

    private static long[] flood(Worker.Remote worker, String name) {
        worker.order("flood", name);
        return Stream.of(worker.await("flooded " + name).split(" ", -1))
                .mapToLong(Long::parseLong)
                .toArray();
    }

    @RestController
    static class Shop {

        private final Payments payments;

        Shop(Payments payments) {
            this.payments = payments;
        }

        @PostMapping("/pay/{key}")
        String pay(@PathVariable String key) {
            try {
                return payments.payOnShortLease(key, Instance::receipt);
            } catch (IdempotentException refusal) {
                return refusal.code();
            }
        }

        @GetMapping("/other")
        String other() {
            return "served";
        }
    }

    @Test
    void stormOfWaitingDuplicatesLeavesThreadsForOtherEndpoints() {
        try (Instance one = new Instance(Instance.patient(Shop.class)
                .with(Feature.MVC)
                .property("server.tomcat.threads.max", 10)
                .property("idempotent.max-waiters", WAITERS))) {
            String key = Instance.newKey();
            Http http = one.app.http();
            List<CompletableFuture<Http.Response>> storm = new ArrayList<>();
            String receipt = one.payAfter(key, () -> {
                Stream.generate(http.post("/pay/" + key)::sendAsync).limit(60).forEach(storm::add);
                eventually()
                        .until(() ->
                                storm.stream().filter(call -> !call.isDone()).count() == WAITERS);
                assertThat(http.get("/other").send().text()).isEqualTo("served");
            });

            assertThat(storm.stream().map(call -> call.join().text()))
                    .containsOnly(receipt, "in_progress")
                    .filteredOn(receipt::equals)
                    .hasSize(WAITERS);
        }
    }
}
