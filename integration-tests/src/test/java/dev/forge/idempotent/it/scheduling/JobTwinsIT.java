package dev.forge.idempotent.it.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.scheduling.IdempotentJobs;
import dev.forge.idempotent.support.TimeSource;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;
import reactor.core.publisher.Mono;

/** Jobs do the same runs on one guarded instance, and on two together, as in an application with no starter. */
class JobTwinsIT {

    private static final List<String> RUNS = new CopyOnWriteArrayList<>();

    static Stream<Arguments> programs() {
        return Stream.of(
                Arguments.of(SeveralSchedules.class, "2030-01-01T00:59:06Z", "PT58S", 13),
                Arguments.of(RateBesideASlowJob.class, "2030-01-01T00:00:00.999Z", "PT51.5S", 57),
                Arguments.of(InCode.class, "2030-01-01T00:00:01Z", "PT29.5S", 30));
    }

    @ParameterizedTest
    @MethodSource("programs")
    void guardedInstancesDoTheRunsOfAnUnguardedOneOnce(Class<?> program, Instant start, Duration length, int runs) {
        ManualScheduler alone = new ManualScheduler(start);
        List<String> unguarded;
        try (var context = new AnnotationConfigApplicationContext()) {
            context.getBeanFactory().registerSingleton("taskScheduler", alone);
            context.register(Scheduling.class, program);
            context.refresh();
            unguarded = runUntil(start.plus(length), List.of(alone));
        }

        assertThat(unguarded).hasSize(runs);
        assertThat(guarded(program, start, length, 1, false)).isEqualTo(unguarded);
        assertThat(guarded(program, start, length, 2, false)).containsExactlyInAnyOrderElementsOf(unguarded);
        assertThat(guarded(program, start, length, 2, true))
                .as("In a dry run each instance does them all")
                .containsExactlyInAnyOrderElementsOf(
                        Stream.concat(unguarded.stream(), unguarded.stream()).toList());
    }

    private static List<String> guarded(
            Class<?> program, Instant start, Duration length, int instances, boolean dryRun) {
        String service = UUID.randomUUID().toString();
        List<ManualScheduler> schedulers = new ArrayList<>();
        List<App> apps = new ArrayList<>();
        try {
            for (int i = 0; i < instances; i++) {
                ManualScheduler scheduler = new ManualScheduler(start);
                schedulers.add(scheduler);
                apps.add(App.of(Scheduling.class, program)
                        .property("spring.application.name", service)
                        .property("idempotent.dry-run", dryRun)
                        .property("idempotent.redis.timeout", "10s")
                        .bean("taskScheduler", scheduler)
                        .bean("time", timeOf(scheduler, start))
                        .start());
            }
            return runUntil(start.plus(length), schedulers);
        } finally {
            apps.forEach(App::close);
        }
    }

    private static TimeSource timeOf(ManualScheduler scheduler, Instant start) {
        return new TimeSource() {
            @Override
            public Clock clock() {
                return scheduler.getClock();
            }

            @Override
            public long nanoTime() {
                return Duration.between(start, scheduler.now).toNanos();
            }
        };
    }

    private static List<String> runUntil(Instant end, List<ManualScheduler> schedulers) {
        RUNS.clear();
        while (true) {
            ManualScheduler next = schedulers.stream()
                    .min(Comparator.comparing(ManualScheduler::nextRun))
                    .orElseThrow();
            if (next.nextRun().isAfter(end)) {
                return List.copyOf(RUNS);
            }
            next.runNext();
        }
    }

    @Test
    void springsSchedulerLosesNoRunToABusyThreadOrToARunThatIsGoingOn() {
        try (App app = App.of(OnBootsThread.class)
                .property("spring.application.name", UUID.randomUUID())
                .property("idempotent.redis.timeout", "10s")
                .start()) {
            OnBootsThread jobs = app.bean(OnBootsThread.class);
            try {
                await().until(() -> jobs.count("overlapping") >= 3 && jobs.count("plain") >= 50);
                CompletableFuture<Integer> behind = new CompletableFuture<>();
                var unused = app.bean(TaskScheduler.class)
                        .schedule(() -> behind.complete(jobs.count("plain") - jobs.count("guarded")), Instant.now());

                // Each may have been scheduled a few periods before the other.
                assertThat(behind.join()).isLessThan(OnBootsThread.PERIODS_BLOCKED / 2);
            } finally {
                jobs.gate().complete(null);
            }
        }
    }

    @Test
    void scheduleInCodeWithNoTicksIsRefusedWithTheRemedy() {
        try (App app = App.of(Scheduling.class, WithoutTicks.class, Regions.class)
                .property("idempotent.redis.timeout", "10s")
                .property("spring.application.name", UUID.randomUUID())
                .bean("taskScheduler", new ManualScheduler(Instant.now()))
                .start()) {
            ManualScheduler scheduler = app.bean(ManualScheduler.class);
            scheduler.runNext();

            assertThatThrownBy(scheduler::runNext)
                    .isInstanceOf(IdempotentException.Duplicate.class)
                    .hasMessageContainingAll("Regions.settle", "IdempotentJobs.task");
        }
    }

    @Test
    void beanBehindAnInterfaceProxyHasTicksToo() {
        Instant start = Instant.parse("2030-01-01T00:00:01Z");
        List<ManualScheduler> schedulers = List.of(new ManualScheduler(start), new ManualScheduler(start));
        App.Builder application = App.of(Scheduling.class, Sweeper.class)
                .property("spring.aop.proxy-target-class", false)
                .bean("time", timeOf(schedulers.get(0), start))
                .property("spring.application.name", UUID.randomUUID())
                .property("idempotent.redis.timeout", "10s");
        try (App one = application.bean("taskScheduler", schedulers.get(0)).start();
                App two = application.bean("taskScheduler", schedulers.get(1)).start()) {
            assertThat(List.of(one, two)).allMatch(app -> AopUtils.isJdkDynamicProxy(app.bean(Sweeping.class)));

            assertThat(runUntil(start.plus(Duration.ofHours(1)), schedulers)).containsExactly("reactive", "blocking");
        }
    }

    @Test
    void configurerThatReplacesTheSchedulerAfterOursStopsTheStart() {
        assertThatThrownBy(App.of(Scheduling.class, SeveralSchedules.class, Late.class)
                        .bean("taskScheduler", new ManualScheduler(Instant.now()))::start)
                .hasMessageContainingAll("SchedulingConfigurer", "@Order");
    }

    /** Its bean is declared after those of all auto-configurations. */
    static class Late {

        @Bean
        static BeanFactoryPostProcessor declareLast() {
            return beans -> ((BeanDefinitionRegistry) beans)
                    .registerBeanDefinition(
                            "replacing",
                            new RootBeanDefinition(
                                    SchedulingConfigurer.class,
                                    () -> registrar -> registrar.setScheduler(new ManualScheduler(Instant.now()))));
        }
    }

    interface Sweeping {

        void blocking();

        Mono<Void> reactive();
    }

    static class Sweeper implements Sweeping {

        @Override
        @Idempotent
        @Scheduled(cron = "@hourly", zone = "UTC")
        public void blocking() {
            RUNS.add("blocking");
        }

        @Override
        @Idempotent
        @Scheduled(fixedDelayString = "365d")
        public Mono<Void> reactive() {
            return Mono.fromRunnable(() -> RUNS.add("reactive"));
        }
    }

    @EnableScheduling
    static class Scheduling {}

    static class SeveralSchedules {

        @Idempotent
        @Scheduled(cron = "*/5 * * * * *", zone = "UTC")
        @Scheduled(cron = "0 0 * * * *", zone = "UTC")
        @Scheduled(fixedRateString = "1h")
        public void sweep() {
            RUNS.add("sweep");
        }
    }

    static class RateBesideASlowJob {

        @Autowired
        ManualScheduler scheduler;

        @Idempotent
        @Scheduled(fixedRate = 1000)
        public void poll() {
            RUNS.add("poll");
        }

        @Idempotent
        @Scheduled(cron = "5/10 * * * * *", zone = "UTC")
        public void report() {
            RUNS.add("report");
            scheduler.now = scheduler.now.plusMillis(3500);
        }
    }

    @Import(Regions.class)
    static class InCode {

        @Bean
        SchedulingConfigurer schedules(Regions jobs) {
            String cron = "*/5 * * * * *";
            Runnable all = () -> Stream.of("east", "west", "east").forEach(jobs::synchronize);
            return registrar -> {
                registrar.addTriggerTask(IdempotentJobs.task("settle", jobs::settle, new CronTrigger(cron)));
                registrar.addTriggerTask(IdempotentJobs.task("all", all, new CronTrigger(cron)));
                registrar.addTriggerTask(IdempotentJobs.task(
                        "east", () -> jobs.synchronize("east"), new PeriodicTrigger(Duration.ofSeconds(5))));
            };
        }
    }

    static class WithoutTicks {

        @Bean
        SchedulingConfigurer schedules(Regions jobs) {
            return registrar -> registrar.addCronTask(jobs::settle, "*/5 * * * * *");
        }
    }

    static class Regions {

        @Idempotent
        public void settle() {
            RUNS.add("settle");
        }

        @Idempotent
        public void synchronize(String region) {
            RUNS.add(region);
        }
    }

    @EnableAsync
    @EnableScheduling
    static class OnBootsThread {

        static final int PERIODS_BLOCKED = 40;

        private final List<String> runs = new CopyOnWriteArrayList<>();
        private final CompletableFuture<Void> gate = new CompletableFuture<>();

        public int count(String job) {
            return (int) runs.stream().filter(job::equals).count();
        }

        public CompletableFuture<Void> gate() {
            return gate;
        }

        @Scheduled(fixedRate = 50)
        public void plain() {
            runs.add("plain");
        }

        @Idempotent
        @Scheduled(fixedRate = 50)
        public void guarded() {
            runs.add("guarded");
        }

        @Scheduled(initialDelay = 100)
        public void slow() {
            await().pollDelay(Duration.ofMillis(50L * PERIODS_BLOCKED)).until(() -> true);
        }

        @Async
        @Idempotent
        @Scheduled(fixedDelay = 500)
        public void overlapping() {
            runs.add("overlapping");
            gate.join();
        }
    }
}
