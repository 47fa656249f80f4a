package dev.forge.idempotent.engine;

import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.SimulatedRedis.Weather;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.spi.StoredRecord.Fingerprint;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Three engines contend for a few keys on one faulty store, and each call is held against the promises.
 *
 * <p>Within the limits, calls are {@code FAIL}, faults come one at a time, and none outlasts a lease. No method may then
 * run twice. Beyond them anything happens at once, and an instance must still never repeat what it has run itself. In
 * both, every call gets an answer, a replay is of a real success, and the store ends up knowing of each.
 *
 * <p>Keys are forgotten and records evicted in between, and tokens are spent. Each instance's clock has an origin and a
 * speed of its own.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class Simulation {

    /** A mistake that the simulation must find. */
    enum Bug {
        NONE,
        EPOCH_GROWS_AFTER_THE_REPLY,
        RELEASE_DOES_NOT_WAIT_FOR_A_RENEWAL,
        RELEASE_HAS_NO_OWNER_CHECK,
        CLAIM_LEAVES_THE_TABLE_BEFORE_ITS_CONFIRMATION,
        GRACE_ENDS_AT_ONCE,
        FORGET_LEAVES_NO_MARK,
        MISSING_RECORD_COUNTS_AS_FORGOTTEN,
        ISSUED_TOKEN_IS_WRITTEN_BACK
    }

    private static final int LEASE = 1800;
    private static final int MAX_EXECUTION = 2500;
    private static final int TRAFFIC = 2500;
    private static final int KEYS = 4;
    private static final int CALLS = 24;
    private static final int TOKENS = 2;
    private static final double MAX_DRIFT = 0.02;
    private static final Engine.Limits LIMITS = new Engine.Limits(Duration.ofMillis(MAX_EXECUTION), 64, 0);

    final List<String> broken = new ArrayList<>();
    final List<Run> runs = new ArrayList<>();
    int replays;
    int forgets;
    int tokenUses;

    private final Schedule schedule;
    private final boolean withinLimits;
    private final Bug bug;
    private final SimulatedRedis redis;
    private final List<Instance> instances;

    /** Whether the store may hold a running record that nobody will take away, or a forgotten one again. */
    private boolean leftovers;

    private boolean recordsWereLost;
    private boolean replicaWasBehind;

    Simulation(long seed, boolean withinLimits, Bug bug) {
        this.schedule = new Schedule(seed);
        this.withinLimits = withinLimits;
        this.bug = bug;
        this.redis = new SimulatedRedis(schedule, bug, this::forgotten);
        this.instances = IntStream.range(0, 3).mapToObj(Instance::new).toList();
        this.leftovers = !withinLimits;
    }

    Simulation run() {
        for (int i = 0; i < CALLS; i++) {
            Instance instance = anyInstance();
            Digest key = new Digest(0, schedule.random.nextInt(KEYS));
            instance.jvm.later(
                    schedule.random.nextInt(TRAFFIC),
                    schedule.oneIn(10) ? () -> instance.forget(key) : () -> instance.call(key));
        }
        IntStream.range(0, TOKENS).forEach(this::planToken);
        planFaults();
        schedule.run(2 * TRAFFIC, () -> false);
        schedule.run(100_000, () -> living().allMatch(instance -> instance.busy == 0));
        schedule.run(leftovers ? LEASE + 1200 : 300, () -> false);
        checkTheEnd();
        instances.forEach(instance -> instance.waits.forEach(ClaimResult.Waiting::stop));
        return this;
    }

    /** A token is never used twice, also if its user's instance dies and Redis restarts empty. */
    private void planToken(int number) {
        SimulatedToken token = new SimulatedToken(number);
        Instance issuer = anyInstance();
        issuer.jvm.later(schedule.random.nextInt(500), () -> token.issue(issuer.engine, bug));
        for (int i = 0; i < 3; i++) {
            Instance user = anyInstance();
            user.jvm.later(
                    schedule.random.nextInt(TRAFFIC),
                    () -> token.spend(user.engine, () -> {
                        tokenUses++;
                        check(
                                token.uses == 1 || replicaWasBehind || !withinLimits,
                                "a token that is used twice",
                                number);
                    }));
        }
    }

    private void planFaults() {
        if (schedule.oneIn(3)) {
            schedule.after(schedule.random.nextInt(TRAFFIC), this::evict);
        }
        if (withinLimits) {
            int first = schedule.random.nextInt(1000);
            boolean lossFirst = schedule.oneIn(2);
            schedule.after(
                    lossFirst ? first : first + 1000,
                    anyOf(
                            this::kill,
                            this::killAndRestartRedis,
                            anyInstance().link::reconnect,
                            this::loseRecords,
                            this::loseRecords,
                            this::loseRecords));
            schedule.after(lossFirst ? first + 1500 : first, () -> spoilLink(500));
            return;
        }

        for (int n = schedule.random.nextInt(1, 7); n > 0; n--) {
            schedule.after(
                    schedule.random.nextInt(TRAFFIC),
                    anyOf(
                            () -> spoilLink(2000),
                            () -> spoilLink(2000),
                            this::loseRecords,
                            this::pause,
                            this::kill,
                            this::evict,
                            anyInstance().link::reconnect));
        }
    }

    private Runnable anyOf(Runnable... faults) {
        return faults[schedule.random.nextInt(faults.length)];
    }

    private void evict() {
        Digest key = new Digest(0, schedule.random.nextInt(KEYS));
        redis.records
                .read(key)
                .join()
                .filter(record -> !record.isRunning())
                .ifPresent(record -> runsOf(key).forEach(run -> run.evicted |= run.succeeded));
        redis.evict(key);
    }

    private void killAndRestartRedis() {
        kill();
        recordsWereLost = true;
        redis.goBack(Integer.MAX_VALUE);
    }

    private void spoilLink(int longest) {
        Instance victim = anyInstance();
        victim.wasCutOff = true;
        SimulatedRedis.Link link = victim.link;
        link.weather = List.of(Weather.REFUSES, Weather.LOSES, Weather.DELAYS)
                .get(schedule.random.nextInt(withinLimits ? 2 : 3));
        schedule.after(schedule.random.nextInt(longest), () -> link.weather = Weather.FINE);
    }

    private void loseRecords() {
        boolean empty = schedule.oneIn(2);
        leftovers |= !empty;
        replicaWasBehind |= !empty;
        recordsWereLost = true;
        redis.goBack(empty ? Integer.MAX_VALUE : schedule.random.nextInt(500));
    }

    private void pause() {
        anyInstance().jvm.pausedUntil = schedule.now() + schedule.random.nextInt(TRAFFIC);
    }

    private void kill() {
        leftovers = true;
        anyInstance().jvm.dead = true;
    }

    private Instance anyInstance() {
        return instances.get(schedule.random.nextInt(instances.size()));
    }

    private Stream<Instance> living() {
        return instances.stream().filter(instance -> !instance.jvm.dead);
    }

    private Stream<Run> runsOf(Digest key) {
        return runs.stream().filter(run -> run.key.equals(key));
    }

    private void forgotten(long owner) {
        runs.stream().filter(run -> run.owner == owner).forEach(run -> run.forgotten = true);
    }

    private void check(boolean promise, String what, Object subject) {
        if (!promise) {
            broken.add(what + " at " + schedule.now() + " ms: " + subject);
        }
    }

    private void checkReplay(Digest key, StoredRecord record) {
        replays++;
        check(runsOf(key).anyMatch(run -> run.succeeded && run.left(record)), "a replay of no success", key.low());
    }

    private void checkTheEnd() {
        living().forEach(instance -> {
            check(instance.busy == 0, "a call without an answer", instance);
            check(
                    instance.engine.table.isEmpty()
                            && instance.engine.unconfirmed() == 0
                            && !instance.engine.recovery.isWritingBack(),
                    "an engine that does not come to rest",
                    instance);
        });
        for (int n = 0; n < KEYS; n++) {
            Digest key = new Digest(0, n);
            StoredRecord record = redis.records.read(key).join().orElse(null);
            if (record == null) {
                runsOf(key)
                        .filter(run -> !run.evicted && !run.lostToADouble())
                        .forEach(run -> check(!run.holdsItsKey(), "a success without its record", run));
            } else if (record.isRunning()) {
                check(false, "a key that stays blocked", n);
            } else {
                checkReplay(key, record);
                runsOf(key)
                        .filter(run -> run.forgottenBy != null && !run.forgottenBy.jvm.dead && withinLimits)
                        .forEach(run -> check(!run.left(record), "a forgotten record that came back", run));
            }
        }
    }

    /** One execution of the method. */
    final class Run {

        private final Instance instance;
        private final Digest key;
        private final long owner;
        private final long began = schedule.now();
        private final Result result = new Result(Result.Kind.VALUE, new byte[] {(byte) runs.size()});
        private long endedAt = Long.MAX_VALUE;
        private boolean succeeded;
        private boolean forgotten;
        private boolean evicted;
        private boolean doubled;

        /** The instance whose caller has been told that the store has forgotten it. */
        private Instance forgottenBy;

        Run(Instance instance, Digest key, long owner) {
            this.owner = owner;
            this.instance = instance;
            this.key = key;
        }

        boolean holdsItsKey() {
            return !instance.jvm.dead && !forgotten && (endedAt == Long.MAX_VALUE || succeeded);
        }

        /**
         * Whether another run's record may have stood for it, which has then been forgotten. That can also be a
         * forgotten record that came back, because the instance with its mark was late or dead.
         */
        boolean lostToADouble() {
            boolean markMayBeLost = !withinLimits || (recordsWereLost && living().count() < instances.size());
            return (doubled || markMayBeLost) && runsOf(key).anyMatch(run -> run.forgotten);
        }

        boolean wasOverdue() {
            return Math.min(endedAt, schedule.now()) - began > MAX_EXECUTION * (1 - MAX_DRIFT);
        }

        boolean left(StoredRecord record) {
            return result.equals(record.result());
        }

        @Override
        public String toString() {
            return "key " + key.low() + " on " + instance + " from " + began + " ms";
        }
    }

    private final class Instance {

        final int number;
        final Schedule.Jvm jvm = schedule.new Jvm();
        final SimulatedRedis.Link link = redis.new Link(jvm);
        final long origin = schedule.random.nextLong();
        final double speed = 1 + schedule.random.nextDouble(-MAX_DRIFT, MAX_DRIFT);
        final Engine engine = new Engine(
                link, new Observer() {}, LIMITS, () -> origin + (long) (schedule.time.nanoTime() * speed), jvm);
        final List<ClaimResult.Waiting> waits = new ArrayList<>();
        int busy;
        boolean wasCutOff;

        Instance(int number) {
            this.number = number;
            if (bug == Bug.GRACE_ENDS_AT_ONCE) {
                jvm.scheduleWithFixedDelay(() -> engine.recovery.endGrace(true), 0, 20, TimeUnit.MILLISECONDS);
            }
        }

        void call(Digest key) {
            Policy policy = new Policy(
                    Duration.ofHours(1),
                    Duration.ofMillis(LEASE),
                    Duration.ofDays(1),
                    withinLimits || schedule.oneIn(3));
            Mode mode = List.of(Mode.REPLAY, Mode.REPLAY, Mode.REJECT, Mode.EXCLUSIVE)
                    .get((int) key.low());
            busy++;
            // An instance answers from memory until the reply to its completion has come.
            List<Run> gone = runsOf(key)
                    .filter(run -> run.forgottenBy != null && schedule.now() - run.endedAt > SimulatedRedis.TIMEOUT)
                    .toList();
            CompletableFuture<ClaimResult> answer =
                    engine.claim(new ClaimRequest("pay", key, Fingerprint.NONE, null, mode, policy));
            answer.thenAccept(result -> checkNotForgotten(result, gone));
            await(key, mode, answer);
        }

        /** Only an instance that cannot read the mark, or a store that has lost it, may answer with a forgotten record. */
        private void checkNotForgotten(ClaimResult result, List<Run> gone) {
            if (withinLimits && !wasCutOff && !recordsWereLost && result instanceof ClaimResult.Found found) {
                gone.forEach(run -> check(!run.left(found.record()), "a forgotten record that came back", run));
            }
        }

        private void await(Digest key, Mode mode, CompletableFuture<ClaimResult> answer) {
            answer.whenComplete((result, failure) -> {
                if (result instanceof ClaimResult.Waiting waiting) {
                    waits.add(waiting);
                    await(key, mode, waiting.later());
                } else if (result instanceof Claim claim) {
                    execute(key, mode, claim);
                } else {
                    check(failure == null, "a call that threw", failure);
                    if (result instanceof ClaimResult.Found found
                            && !found.record().isRunning()) {
                        checkReplay(key, found.record());
                    }
                    busy--;
                }
            });
        }

        private void execute(Digest key, Mode mode, Claim claim) {
            Run run = new Run(this, key, claim.running.owner());
            runsOf(key)
                    .filter(earlier ->
                            (withinLimits && !earlier.evicted && !earlier.lostToADouble()) || earlier.instance == this)
                    .forEach(earlier -> check(!earlier.holdsItsKey() || earlier.wasOverdue(), "a second run", earlier));
            runsOf(key)
                    .filter(earlier -> !earlier.forgotten && (earlier.succeeded || earlier.endedAt == Long.MAX_VALUE))
                    .forEach(earlier -> earlier.doubled = run.doubled = true);
            runs.add(run);
            int duration = schedule.random.nextInt(schedule.oneIn(3) ? 900 : 40);
            jvm.later(!withinLimits && schedule.oneIn(30) ? MAX_EXECUTION + duration : duration, () -> {
                boolean succeeds = schedule.oneIn(2);
                run.endedAt = schedule.now();
                run.succeeded = succeeds && mode != Mode.EXCLUSIVE;
                (succeeds ? claim.complete(run.result) : claim.release()).thenRun(() -> {
                    busy--;
                    jvm.later(SimulatedRedis.TIMEOUT, () -> checkSettled(run, claim));
                });
                if (bug == Bug.CLAIM_LEAVES_THE_TABLE_BEFORE_ITS_CONFIRMATION) {
                    engine.table.remove(key, claim);
                }
            });
        }

        private void checkSettled(Run run, Claim claim) {
            boolean stillRunning = redis.records.read(run.key).join().equals(Optional.of(claim.running));
            boolean deferred = engine.backlog.ownedBy(claim.running.owner()) != null;
            check(!stillRunning || deferred || leftovers, "an ended call that blocks its key", run);
        }

        void forget(Digest key) {
            runsOf(key).filter(run -> run.succeeded && run.instance == this).forEach(run -> run.forgotten = true);
            List<Run> stored = runsOf(key)
                    .filter(run ->
                            redis.records.read(key).join().filter(run::left).isPresent())
                    .toList();
            engine.forget(key)
                    .thenAccept(forgot -> stored.stream()
                            .filter(run -> forgot && link.hasMarked(run.owner))
                            .forEach(run -> {
                                forgets++;
                                run.forgottenBy = this;
                            }));
        }

        @Override
        public String toString() {
            return "instance " + number;
        }
    }
}
