package dev.forge.idempotent.it.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.OnUnavailable;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Servers;
import dev.forge.idempotent.it.support.TcpProxy;
import dev.forge.idempotent.support.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import reactor.core.publisher.Mono;

/** Two instances on real Redis. The test sets each one's clock, and runs the tasks that Spring gave to its scheduler. */
class JobsIT {

    /** The child key of each run. */
    private static final List<String> RUNS = new CopyOnWriteArrayList<>();

    private static volatile Runnable work;
    private static Instant midnight = Instant.parse("2030-01-01T00:00:00Z");
    private static Instance one;
    private static Instance two;

    @BeforeAll
    static void start() {
        one = new Instance(application());
        two = new Instance(application().with(Feature.WEBFLUX));
    }

    @AfterAll
    static void stop() {
        one.app.close();
        two.app.close();
    }

    @BeforeEach
    void nextDays() {
        midnight = midnight.plus(5, ChronoUnit.DAYS);
        RUNS.clear();
        work = () -> {};
    }

    @ParameterizedTest
    @ValueSource(strings = {"settle", "counting", "replaying", "async"})
    void tickRunsOnceThoughOneInstanceIsEarlyAndOneIsLate(String job) {
        one.fire(job, "PT1H", "PT59M57S");
        two.fire(job, "PT1H", "PT1H59M59S");
        one.fire(job, "PT1H");
        assertThat(RUNS).hasSize(1);

        two.fire(job, "PT2H");
        one.fire(job, "PT2H", "PT2H0.001S");
        assertThat(RUNS).hasSize(2).doesNotHaveDuplicates();
    }

    @Test
    void failedTickIsFreeForAnInstanceThatComesLaterAndHasTheSameChildKeysThere() {
        work = () -> {
            throw new IllegalStateException("no bank");
        };
        assertThatThrownBy(() -> one.fire("settle", "PT1H")).hasMessage("no bank");
        work = () -> {};

        two.fire("settle", "PT1H", "PT1H3S");
        one.fire("settle", "PT1H", "PT1H5S");

        assertThat(RUNS).containsExactly(RUNS.get(0), RUNS.get(0));
    }

    @Test
    void tickThatMayHaveHadItsEffectIsNotRunAgainAndDoesNotBlockTheNext() {
        work = () -> {
            throw new IllegalStateException("timed out");
        };
        assertThatThrownBy(() -> one.fire("careful", "PT1H")).hasMessage("timed out");
        work = () -> {};

        two.fire("careful", "PT1H", "PT1H3S");
        assertThat(RUNS).hasSize(1);
        two.fire("careful", "PT2H");
        assertThat(RUNS).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"settle", "reactive"})
    void runDoesNotOverlapThePreviousOneAndItsTickStaysFree(String job) {
        whileRunning(one, job, () -> {
            two.fire(job, "PT2H");
            assertThat(RUNS).hasSize(1);
        });

        one.fire(job, "PT2H", "PT2H1S");
        assertThat(RUNS).hasSize(2);
    }

    @Test
    void instanceThatIsGoneBlocksForALeaseAtMost() {
        int redis = Integer.parseInt(
                Servers.redis().properties().get("spring.data.redis.port").toString());
        try (TcpProxy link = new TcpProxy(redis)) {
            Instance doomed = new Instance(application().properties(link.redisProperties()));
            try {
                whileRunning(doomed, "brief", () -> {
                    link.refuse();
                    await().atMost(Duration.ofMinutes(1)).until(() -> {
                        two.fire("brief", "PT2H");
                        return RUNS.size() == 2;
                    });
                    link.heal();
                });
            } finally {
                doomed.app.close();
            }
        }
    }

    @Test
    void whileRedisIsDownEachInstanceRunsTheTickUnlessTheJobAsksToFail() {
        int redis = Integer.parseInt(
                Servers.redis().properties().get("spring.data.redis.port").toString());
        try (TcpProxy link = new TcpProxy(redis)) {
            link.refuse();
            Instance cutOff = new Instance(application().properties(link.redisProperties()));
            try {
                one.fire("settle", "PT1H");
                cutOff.fire("settle", "PT1H");
                assertThat(RUNS).containsExactly(RUNS.get(0), RUNS.get(0));

                assertThatThrownBy(() -> cutOff.fire("strict", "PT1H"))
                        .isInstanceOfSatisfying(
                                IdempotentException.class,
                                refusal -> assertThat(refusal.code()).isEqualTo("store_unavailable"));
                assertThat(RUNS).hasSize(2);
            } finally {
                cutOff.app.close();
            }
        }
    }

    @Test
    void recordOutlivesItsPeriodWhateverTheDefaultExpiry() {
        one.fire("shanghai", "PT18H30M");
        one.fire("plain", "PT0S");
        await().until(() -> {
            one.fire("plain", "PT0S");
            return RUNS.size() == 3;
        });

        two.fire("shanghai", "PT18H30M", "PT42H25M");
        assertThat(RUNS).hasSize(3);
        two.fire("shanghai", "PT42H30M");
        assertThat(RUNS).hasSize(4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"delay", "reactive"})
    void delayRunsOnceAPeriod(String job) {
        for (int minute = 0; minute < 30; minute += 10) {
            one.fire(job, "PT" + (minute + 2) + "M");
            two.fire(job, "PT" + (minute + 9) + "M30S");
        }
        assertThat(RUNS).hasSize(3);
    }

    @Test
    void timerThatWaversAroundAPeriodsEndLosesNoRun() {
        // The scheduler's own clock stands still here, so only its first run can seem late.
        Stream.of(one, two).forEach(instance -> instance.fire("rate", "-PT48H"));
        RUNS.clear();
        for (String time : List.of("PT9M59.999S", "PT20M0.001S", "PT29M59.999S", "PT39M59.999S", "PT50M0.001S")) {
            one.fire("rate", time);
            two.fire("rate", time);
        }
        assertThat(RUNS).hasSize(5);
    }

    /** The clocks go back from 02:00 to 01:30 at 15:00 UTC, and until then Spring's next time is 14:15 again. */
    @Test
    void endOfSummerTimeOnLordHoweRunsEachTickOnce() {
        Instant before = Instant.parse("2030-04-06T14:15:00Z");
        for (Instant due : List.of(before, before.plusSeconds(600), before.plus(2, ChronoUnit.HOURS))) {
            Stream.of(one, two).forEach(instance -> instance.scheduler.fire("lordHowe", due));
        }

        assertThat(RUNS).hasSize(2).doesNotHaveDuplicates();
    }

    @Test
    void directCallAlwaysRunsAndUsesUpNoTick() {
        one.at("PT1H");
        one.jobs().settle();
        one.jobs().settle();
        one.jobs().reactive().block();
        two.jobs().reactive().block();
        one.jobs().switchedOff();
        one.fire("settle", "PT1H");
        one.fire("callingAnother", "PT1H");
        one.jobs().async();
        one.jobs().async();

        assertThat(RUNS).hasSize(9).doesNotHaveDuplicates();
    }

    @Test
    void directCallIsRefusedWhileTheJobRuns() {
        whileRunning(
                one,
                "settle",
                () -> assertThatThrownBy(two.jobs()::settle).isInstanceOf(IdempotentException.InProgress.class));
    }

    @Test
    void twoBeansOfOneClassAreTwoJobs() {
        one.fire("synchronize", "PT1H");
        two.fire("synchronize", "PT1H");

        assertThat(RUNS).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"keyed", "expiring"})
    void ownKeyOrExpiryOutranksTheTickAndTheSchedulerIsSpared(String job) {
        one.fire(job, "PT1H");
        two.fire(job, "PT2H");

        assertThat(RUNS).hasSize(1);
        assertThatThrownBy(job.equals("keyed") ? two.jobs()::keyed : two.jobs()::expiring)
                .isInstanceOf(IdempotentException.Duplicate.class);
    }

    @Test
    void exclusiveJobOnlyKeepsRunsApart() {
        whileRunning(one, "exclusive", () -> two.fire("exclusive", "PT1H"));
        assertThat(RUNS).hasSize(1);

        two.fire("exclusive", "PT1H");
        assertThat(RUNS).hasSize(2);
    }

    @Test
    void realSchedulersRunEachSecondOnce() {
        App.Builder application = App.of(EverySecond.class).property("idempotent.redis.timeout", "10s");
        try (App first = application.start();
                App second = application.start()) {
            AtomicInteger calls = second.bean(EverySecond.class).calls();
            await().atMost(Duration.ofMinutes(1)).until(() -> calls.get() >= 3 && RUNS.size() >= 3);
            assertThat(first.bean(EverySecond.class).calls()).hasPositiveValue();
        }
        assertThat(RUNS).doesNotHaveDuplicates();
    }

    private static void whileRunning(Instance instance, String job, Runnable meanwhile) {
        CompletableFuture<Void> gate = new CompletableFuture<>();
        work = () -> {
            work = () -> {};
            RUNS.set(0, "inside");
            gate.join();
        };
        CompletableFuture<?> running =
                CompletableFuture.runAsync(() -> instance.fire(job, "PT1H"), task -> new Thread(task).start());
        try {
            await().atMost(Duration.ofMinutes(1)).until(() -> RUNS.contains("inside"));
            meanwhile.run();
        } finally {
            gate.complete(null);
            running.join();
        }
    }

    private static App.Builder application() {
        return App.of(Jobs.class)
                .property("idempotent.redis.timeout", "10s")
                .property("idempotent.expire", "50ms")
                .property("jobs.cron", "0 30 2 * * *")
                .property("jobs.zone", "Asia/Shanghai")
                .property("jobs.delay", "10");
    }

    private static void run() {
        record(IdempotentContext.childKey("step"));
    }

    private static void record(String run) {
        RUNS.add(run);
        work.run();
    }

    private static final class Instance {
        private final ManualScheduler scheduler = new ManualScheduler(midnight);
        final App app;

        Instance(App.Builder application) {
            TimeSource time = scheduler::getClock;
            // @Async hands the call to another thread, and the test waits for it there.
            Executor elsewhere = task -> CompletableFuture.runAsync(task, new SimpleAsyncTaskExecutor())
                    .join();
            app = application
                    .bean("time", time)
                    .bean("elsewhere", elsewhere)
                    .bean("taskScheduler", scheduler)
                    .start();
        }

        void at(String sinceMidnight) {
            scheduler.now = midnight.plus(Duration.parse(sinceMidnight));
        }

        Jobs jobs() {
            return app.bean(Jobs.class);
        }

        void fire(String job, String due) {
            fire(job, due, due);
        }

        void fire(String job, String due, String now) {
            at(now);
            scheduler.fire(job, midnight.plus(Duration.parse(due)));
        }
    }

    @EnableAsync
    @EnableScheduling
    static class Jobs {
        @Autowired
        ObjectProvider<Jobs> self;

        @Bean
        static Region east() {
            return new Region();
        }

        @Bean
        static Region west() {
            return new Region();
        }

        @Idempotent
        @Scheduled(cron = "0 0 * * * *", zone = "UTC")
        public void settle() {
            run();
        }

        @Idempotent
        @Scheduled(cron = "@hourly", zone = "UTC")
        public int counting() {
            run();
            return 1;
        }

        @Idempotent(mode = Mode.REPLAY)
        @Scheduled(cron = "@hourly", zone = "UTC")
        public void replaying() {
            run();
        }

        @Async("elsewhere")
        @Idempotent
        @Scheduled(cron = "@hourly", zone = "UTC")
        public void async() {
            run();
        }

        /** Spring waits for the publisher of a fixed delay. */
        @Idempotent
        @Scheduled(fixedDelayString = "10m")
        public Mono<Void> reactive() {
            String key = IdempotentContext.childKey("step");
            return Mono.fromRunnable(() -> record(key));
        }

        @Idempotent(keepOn = IllegalStateException.class)
        @Scheduled(cron = "@hourly", zone = "UTC")
        public void careful() {
            run();
        }

        @Idempotent(onUnavailable = OnUnavailable.FAIL)
        @Scheduled(cron = "@hourly", zone = "UTC")
        public void strict() {
            run();
        }

        @Idempotent(lease = "500ms")
        @Scheduled(cron = "@hourly", zone = "UTC")
        public void brief() {
            run();
        }

        @Idempotent
        @Scheduled(cron = "${jobs.cron}", zone = "${jobs.zone}")
        public void shanghai() {
            run();
        }

        @Idempotent
        @Scheduled(cron = "0 15 * * * *", zone = "Australia/Lord_Howe")
        public void lordHowe() {
            run();
        }

        /** Shows when the default expiry has passed. */
        @Idempotent(key = "'plain'")
        @Scheduled(cron = "@hourly")
        public void plain() {
            run();
        }

        @Idempotent
        @Scheduled(fixedRate = 10, timeUnit = TimeUnit.MINUTES)
        public void rate() {
            run();
        }

        @Idempotent
        @Scheduled(fixedDelayString = "${jobs.delay}", timeUnit = TimeUnit.MINUTES)
        public void delay() {
            run();
        }

        @Idempotent
        @Scheduled(cron = "${jobs.none:-}")
        public void switchedOff() {
            run();
        }

        @Scheduled(cron = "@hourly")
        public void callingAnother() {
            self.getObject().settle();
        }

        @Idempotent(key = "'once'", expire = "1h")
        @Scheduled(cron = "@hourly")
        public void keyed() {
            run();
        }

        @Idempotent(expire = "1h")
        @Scheduled(cron = "@hourly")
        public void expiring() {
            record("expiring");
        }

        @Idempotent(mode = Mode.EXCLUSIVE)
        @Scheduled(cron = "@hourly")
        public void exclusive() {
            record("exclusive");
        }
    }

    static class Region {
        @Idempotent
        @Scheduled(cron = "@hourly", zone = "UTC")
        public void synchronize() {
            run();
        }
    }

    @EnableScheduling
    static class EverySecond {
        private final AtomicInteger calls = new AtomicInteger();

        public AtomicInteger calls() {
            return calls;
        }

        @Scheduled(cron = "* * * * * *")
        public void count() {
            calls.incrementAndGet();
        }

        @Idempotent
        @Scheduled(cron = "* * * * * *")
        public void tick() {
            run();
        }
    }
}
