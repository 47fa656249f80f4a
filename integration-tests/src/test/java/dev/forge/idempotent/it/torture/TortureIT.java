package dev.forge.idempotent.it.torture;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.DisabledIf;
import org.springframework.boot.SpringBootVersion;

/** Half of the operations use the ledger and half do not, so both meet the same faults. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@DisabledIf(value = "isBoot3", disabledReason = "The run is long, and nothing in it depends on the Boot line")
class TortureIT {

    /** The long run has the machine to itself. */
    static final boolean LONG = Boolean.getBoolean("torture.long");

    static final boolean CLUSTER = "cluster".equals(System.getProperty("torture.redis"));

    private static final List<Fault> DECK = Stream.of(Fault.values())
            .filter(Fault::applies)
            .filter(fault -> fault.name().matches(System.getProperty("torture.only", ".*")))
            .toList();
    private static final int OPERATIONS = Integer.getInteger("torture.operations", 1_600);
    private static final int FAULTS = Integer.getInteger("torture.faults", DECK.size());
    private static final long SEED = Long.getLong("torture.seed", 1);
    private static final int CLIENTS = 16;
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
    private Fleet fleet;
    private Client client;

    static boolean isBoot3() {
        return SpringBootVersion.getVersion().startsWith("3.");
    }

    @BeforeAll
    void start() {
        fleet = new Fleet();
    }

    @BeforeEach
    void forgetEffects() {
        fleet.jdbc.execute("truncate effect");
        client = new Client(fleet);
    }

    @AfterAll
    void stop() {
        threads.shutdownNow();
        if (fleet != null) {
            fleet.close();
        }
    }

    @Test
    void noEffectIsLostAndNoneIsDoubledBeyondTheLimits() throws Exception {
        long started = System.nanoTime();
        Random random = new Random(SEED);
        List<Fault> deck = new ArrayList<>();
        NavigableMap<Long, Fault> rounds = new TreeMap<>();
        for (int round = 0; round < FAULTS; round++) {
            if (deck.isEmpty()) {
                deck.addAll(DECK);
                Collections.shuffle(deck, random);
            }
            rounds.put(System.currentTimeMillis(), deck.get(0));
            play(round, deck.remove(0), random);
        }

        Checker checker = new Checker(fleet, client);
        Checker.Findings withLedger = checker.check(true);
        Checker.Findings without = checker.check(false);
        System.out.printf(
                "Torture %s, seed %d: %d faults, %d requests, %d s%n  with the ledger: %s%n  without it: %s%n  doubled by round: %s%n",
                CLUSTER ? "on a Cluster" : "under Sentinel",
                SEED,
                FAULTS,
                client.attempts.get(),
                Duration.ofNanos(System.nanoTime() - started).toSeconds(),
                withLedger,
                without,
                checker.timesOfDoubles()
                        .collect(groupingBy(time -> rounds.floorEntry(time).getValue(), TreeMap::new, counting())));
        assertThat(List.of(withLedger, without)).allSatisfy(findings -> {
            assertThat(findings.operations()).isEqualTo(OPERATIONS);
            assertThat(findings.lost()).isEmpty();
            assertThat(findings.untraced()).isEmpty();
        });
        assertThat(withLedger.doubled()).isZero();

        assertThat(fleet.unserved).as("statuses in place of a statement").isEmpty();
        if (LONG) {
            assertThat(without.traced()).doesNotContainKey(Limit.WRITTEN_BACK_LATE);
        }
    }

    /** The fault strikes in mid-traffic. The moment it is over, more calls follow, and retries of those before it. */
    private void play(int round, Fault fault, Random random) throws Exception {
        int from = firstOf(round);
        int until = firstOf(round + 1);
        int afterwards = until - (until - from) / 4;
        fleet.redis.nextShard();
        List<CompletableFuture<Void>> calls = send(from, afterwards, random);
        calls.get(random.nextInt(calls.size() / 4, calls.size() * 3 / 4)).join();
        fault.strike(fleet, fleet.instances.get(random.nextInt(Fleet.SIZE)));
        for (int operation = afterwards; operation < until; operation++) {
            calls.add(pay(random.nextInt(from, operation), random));
            calls.add(pay(operation, random));
        }
        calls.forEach(CompletableFuture::join);
        fault.mend(fleet);
        fleet.awaitProtection();
    }

    @Test
    void checkerCatchesAStoreWithoutItsOwnerCheck() {
        assertThat(staleOwnerFails(-1, true).untraced()).isEmpty();

        // A busy machine can give a double a true excuse, so there is more than one try.
        int[] operation = {-1};
        Fleet.until(() -> !staleOwnerFails(operation[0] -= 2, false).untraced().isEmpty());
    }

    @Test
    void checkerCatchesALostEffect() {
        client.pay(-2, 0, false);
        fleet.jdbc.execute("truncate effect");

        assertThat(new Checker(fleet, client).check(true).lost()).hasSize(1);
    }

    @Test
    void checkerDoesNotExcuseALostRecordWhoseInstanceLives() {
        int operation = -1001;
        fleet.awaitProtection();
        client.pay(operation, 0, false);
        // Its replay shows that the record has arrived, and so will not come after the flush.
        client.pay(operation, 2, false);
        // No instance hears of a flush, and the duplicate goes to one that does not remember the call.
        long now = System.currentTimeMillis();
        Fleet.Loss loss = new Fleet.Loss(now, now);
        for (int shard = 0; shard < 3; shard++) {
            fleet.redis.primary().run("FLUSHALL");
            fleet.redis.nextShard();
        }
        fleet.losses.add(loss);
        client.pay(operation, 1, false);

        Checker.Findings findings = new Checker(fleet, client).check(false);
        fleet.losses.remove(loss);
        assertThat(findings.doubled()).isOne();
        assertThat(findings.traced().keySet()).isSubsetOf(Limit.OUTAGE, Limit.LOST_LEASE);
    }

    private static int firstOf(int round) {
        return (int) (2L * OPERATIONS * round / FAULTS);
    }

    /** A quarter of the operations are sent twice at once, and a tenth bring an earlier one back. */
    private List<CompletableFuture<Void>> send(int from, int until, Random random) {
        List<CompletableFuture<Void>> calls = new ArrayList<>();
        for (int operation = from; operation < until; operation++) {
            calls.add(pay(operation, random));
            if (random.nextInt(4) == 0) {
                calls.add(pay(operation, random));
            }
            if (random.nextInt(10) == 0) {
                calls.add(pay(Math.max(0, operation - random.nextInt(until - from)), random));
            }
        }
        return calls;
    }

    private CompletableFuture<Void> pay(int operation, Random random) {
        int instance = random.nextInt(Fleet.SIZE);
        boolean failsAtFirst = random.nextInt(20) == 0;
        return CompletableFuture.runAsync(() -> client.pay(operation, instance, failsAtFirst), threads);
    }

    /** An owner is frozen past its lease, and fails while its successor runs. Then a third instance is asked. */
    private Checker.Findings staleOwnerFails(int operation, boolean ownerCheck) {
        Fleet.Instance stale = fleet.instances.get(0);
        Fleet.Instance successor = fleet.instances.get(1);
        fleet.awaitProtection();
        stale.post("/owner-check?on=" + ownerCheck, PATIENCE);

        CompletableFuture<Client.Reply> failing = hold(stale, operation, true);
        stale.process.pause();
        CompletableFuture<Client.Reply> succeeding = hold(successor, operation, false);
        stale.process.resume();
        stale.post("/let-go?id=" + operation, PATIENCE);
        assertThat(failing.join().text()).isEqualTo(Client.DECLINED);
        client.attempt(fleet.instances.get(2), operation, client.attempts.incrementAndGet(), false, Witness.LEASE);
        successor.post("/let-go?id=" + operation, PATIENCE);
        assertThat(succeeding.join().status()).isEqualTo(200);

        stale.post("/owner-check?on=true", PATIENCE);
        return new Checker(fleet, client).check(false);
    }

    private CompletableFuture<Client.Reply> hold(Fleet.Instance instance, int operation, boolean fails) {
        CompletableFuture<Client.Reply> reply = CompletableFuture.supplyAsync(
                () -> client.attempt(instance, operation, operation, fails, PATIENCE), threads);
        Fleet.until(() -> instance.says("/is-held?id=" + operation));
        return reply;
    }
}
