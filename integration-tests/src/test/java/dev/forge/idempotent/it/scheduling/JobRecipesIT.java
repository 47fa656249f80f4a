package dev.forge.idempotent.it.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.xxl.job.core.context.XxlJobContext;
import com.xxl.job.core.context.XxlJobHelper;
import com.xxl.job.core.handler.annotation.XxlJob;
import com.xxl.job.core.handler.impl.MethodJobHandler;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.quartz.CronScheduleBuilder;
import org.quartz.CronTrigger;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.JobExecutionException;
import org.quartz.Scheduler;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.listeners.JobListenerSupport;
import org.springframework.scheduling.quartz.SpringBeanJobFactory;
import org.springframework.stereotype.Component;

/** The manual's recipes for Quartz and XXL-Job. */
class JobRecipesIT {

    private static final AtomicInteger RUNS = new AtomicInteger();

    private static App app;

    @BeforeAll
    static void start() {
        app = App.of(Reports.class, Trigger.class)
                .property("idempotent.redis.timeout", "10s")
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void reset() {
        RUNS.set(0);
    }

    /** The second scheduler starts so late that Quartz makes up for the fire time, under the time of that moment. */
    @Test
    void quartzSchedulersThatShareNoStoreRunAFireTimeOnceThoughOneMisfires() throws Exception {
        List<Optional<JobExecutionException>> ended = new CopyOnWriteArrayList<>();
        ZonedDateTime due = ZonedDateTime.now(ZoneOffset.UTC).minusMinutes(1);
        String daily = "%d %d %d * * ?".formatted(due.getSecond(), due.getMinute(), due.getHour());
        List<Scheduler> schedulers = List.of(quartz("punctual", "3600000", ended), quartz("late", "1000", ended));
        try {
            for (Scheduler scheduler : schedulers) {
                Set<CronTrigger> triggers = Stream.of("east", "west")
                        .map(name -> TriggerBuilder.newTrigger()
                                .withIdentity(name + due)
                                .startAt(Date.from(due.minusSeconds(5).toInstant()))
                                .withSchedule(
                                        CronScheduleBuilder.cronSchedule(daily).inTimeZone(TimeZone.getTimeZone("UTC")))
                                .build())
                        .collect(Collectors.toSet());
                scheduler.scheduleJob(JobBuilder.newJob(Settlement.class).build(), triggers, true);
                scheduler.start();
            }
            await().atMost(Duration.ofMinutes(1)).until(() -> ended.size() == 4);
        } finally {
            for (Scheduler scheduler : schedulers) {
                scheduler.shutdown(true);
            }
        }

        assertThat(RUNS).hasValue(2);
        assertThat(ended).containsOnly(Optional.empty());
    }

    @Test
    void xxlJobRunsEachShardOfEachJobOnceADayHoweverOftenItIsTriggered() throws Exception {
        long noon = Instant.parse("2030-01-01T04:00:00Z").toEpochMilli();

        trigger(7, "", noon, 0);
        trigger(7, "", noon + 30_000, 0);
        assertThat(RUNS).hasValue(1);

        trigger(7, "", noon, 1);
        trigger(8, "", noon, 0);
        trigger(7, "west", noon, 0);
        trigger(7, "", noon + Duration.ofDays(1).toMillis(), 0);
        assertThat(RUNS).hasValue(5);
    }

    /** As the executor's job thread does it. Each trigger, a retry too, has a log id of its own. */
    private static void trigger(long job, String parameter, long time, int shard) throws Exception {
        XxlJobContext.setXxlJobContext(new XxlJobContext(job, parameter, time + shard, time, null, shard, 2));
        try {
            new MethodJobHandler(app.bean(Reports.class), Reports.class.getMethod("report"), null, null).execute();
        } finally {
            XxlJobContext.setXxlJobContext(null);
        }
    }

    private static Scheduler quartz(String name, String misfireMillis, List<Optional<JobExecutionException>> ended)
            throws Exception {
        Properties properties = new Properties();
        properties.setProperty("org.quartz.scheduler.instanceName", name);
        properties.setProperty("org.quartz.threadPool.threadCount", "1");
        properties.setProperty("org.quartz.jobStore.misfireThreshold", misfireMillis);
        Scheduler scheduler = new StdSchedulerFactory(properties).getScheduler();
        SpringBeanJobFactory jobs = new SpringBeanJobFactory();
        jobs.setApplicationContext(app.context());
        scheduler.setJobFactory(jobs);
        scheduler.getListenerManager().addJobListener(new JobListenerSupport() {
            @Override
            public String getName() {
                return "ended";
            }

            @Override
            public void jobWasExecuted(JobExecutionContext job, JobExecutionException failure) {
                ended.add(Optional.ofNullable(failure));
            }
        });
        return scheduler;
    }

    public static class Settlement implements Job {
        @Override
        @Idempotent(
                key = "{#job.trigger.key.toString(), #job.nextFireTime?.time ?: -#job.trigger.startTime.time}",
                fingerprint = "none",
                expire = "25h",
                mode = Mode.REPLAY)
        public void execute(JobExecutionContext job) {
            RUNS.incrementAndGet();
        }
    }

    public static class Reports {
        @XxlJob("report")
        @Idempotent(key = "@trigger.run()", expire = "25h", mode = Mode.REPLAY)
        public void report() {
            RUNS.incrementAndGet();
        }
    }

    @Component("trigger")
    public static class Trigger {
        public String run() {
            Instant time = Instant.ofEpochMilli(XxlJobHelper.getLogDateTime());
            LocalDate day = LocalDate.ofInstant(time, ZoneId.of("Asia/Shanghai"));
            return "%s %d %d %s"
                    .formatted(day, XxlJobHelper.getJobId(), XxlJobHelper.getShardIndex(), XxlJobHelper.getJobParam());
        }
    }
}
