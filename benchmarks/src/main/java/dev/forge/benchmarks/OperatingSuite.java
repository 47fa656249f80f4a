package dev.forge.benchmarks;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.test.RedisServer;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** What statistics, the ledger,  an outage and start-up cost. */
final class OperatingSuite {

    private OperatingSuite() {}

    static class Accounts {
        private final Executions executions;
        private final JdbcTemplate jdbc;

        Accounts(Executions executions, JdbcTemplate jdbc) {
            this.executions = executions;
            this.jdbc = jdbc;
            jdbc.execute("create table payment (no varchar(32) primary key)");
        }

        @Transactional
        @Idempotent(key = "#order.no", mode = Mode.REPLAY, ledger = true)
        public Receipt pay(Order order) {
            return without(order);
        }

        @Transactional
        @Idempotent(key = "#order.no", mode = Mode.REPLAY)
        public Receipt without(Order order) {
            jdbc.update("insert into payment values (?)", order.no());
            return executions.run(order);
        }
    }

    static void run(Bench bench) throws Exception {
        statistics(bench);
        ledger(bench);

        outage(bench);
        StartUp.run(bench);
    }

    private static void statistics(Bench bench) throws Exception {
        String metrics = "|.*\\.(Metrics|SimpleMetricsExport|CompositeMeterRegistry)AutoConfiguration";
        try (ConfigurableApplicationContext application = bench.start(Bench.GUARD + metrics, Map.of(), Orders.class)) {
            Orders observed = application.getBean(Orders.class);
            new Turns("first calls, 64 threads", "calls/s")
                    .side("with Micrometer", () -> CallSuite.firstCalls(bench, Load.of(64), observed::replay))
                    .reference("without", () -> CallSuite.firstCalls(bench, Load.of(64), bench.orders::replay))
                    .warmUps(4)
                    .timesAsManyRounds(3)
                    .run();
            double counted = application.getBean(MeterRegistry.class).get("idempotent.calls").counters().stream()
                    .mapToDouble(Counter::count)
                    .sum();
            Bench.expect("for having counted", counted > 0, true);
        }
    }

    private static void ledger(Bench bench) throws Exception {
        String jdbc = "|.*\\.(DataSource|JdbcTemplate|DataSourceTransactionManager|Transaction)AutoConfiguration";
        try (ConfigurableApplicationContext application = bench.start(Bench.GUARD + jdbc, Map.of(), Accounts.class)) {
            Accounts accounts = application.getBean(Accounts.class);
            new Turns("one insert in H2, 8 threads", "calls/s")
                    .side("with the ledger", () -> CallSuite.firstCalls(bench, Load.of(8), accounts::pay))
                    .reference("without", () -> CallSuite.firstCalls(bench, Load.of(8), accounts::without))
                    .warmUps(4)
                    .run();
        }
    }

    private static void outage(Bench bench) throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            Map<String, Object> settings = new HashMap<>(redis.properties());
            settings.put("logging.level.dev.forge", "error");
            try (ConfigurableApplicationContext application = bench.start(Bench.GUARD, settings, Orders.class)) {
                Orders orders = application.getBean(Orders.class);
                orders.replay(Order.next());
                redis.pause();
                long started = System.nanoTime();
                orders.replay(Order.next());
                System.out.printf("- Redis hangs, the first call: %d ms%n", (System.nanoTime() - started) / 1_000_000);
                new Turns("Redis hangs, later calls on one thread", "µs a call")
                        .side("ours", () -> 1e6 / CallSuite.firstCalls(bench, Load.of(1), orders::replay, 0))
                        .run();
                Engine engine = application.getBean(Engine.class);
                int backlog = engine.unconfirmed();
                redis.resume();
                started = System.nanoTime();
                Bench.expect("left", engine.drain(Duration.ZERO, Duration.ofMinutes(1)), 0);
                System.out.printf(
                        "- Redis is back and has the %,d records that were kept: %d ms%n",
                        backlog, (System.nanoTime() - started) / 1_000_000);
            } finally {
                bench.reset();
            }
        }
    }
}
