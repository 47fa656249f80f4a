package dev.forge.idempotent.it.upgrade;

import static dev.forge.idempotent.it.upgrade.Golden.golden;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.RedisAdmin;
import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.test.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** An application that sets nothing looks for the records of earlier releases only where they have left a trace. */
class NewInstallationIT {

    /** What 0.1 and 0.2 send as they start. */
    private static final String THEIR_PROBE = """
            -- Succeeds only where a claim would.
            redis.call('SET', KEYS[1], '', 'PX', 1)
            return false
            """;

    private static final Map<String, Map<String, String>> OLDEST = golden("0.1", Feature.WEBFLUX);

    private final RedisAdmin redis = new RedisAdmin(RedisServer.start());

    @AfterEach
    void stop() {
        redis.server().close();
    }

    private App.Builder bank(Map<String, Object> database) {
        return App.of(Bank.Service.class)
                .with(Feature.JDBC)
                .properties(database)
                .redis(redis.server())
                .bean("runs", new Bank.Runs())
                .property("spring.application.name", "bank")
                .property("idempotent.redis.timeout", "50s")
                .property("idempotent.ledger.initialize-schema", "always");
    }

    /** Its key is another in 0.1, so to look for that is a third command. */
    private int commandsOfAFirstCall(App app) throws IOException {
        Bank.Order order = Bank.Order.of(UUID.randomUUID().toString(), 1);
        return redis.commandsOf(() -> app.bean(Bank.Service.class).withPrincipal(order, null))
                .size();
    }

    private static void assertReplays(String sample, App app) {
        assertThat(Sample.named(sample).send(new Sample.Attempt(app, Map.of()), Recorder.AMOUNT))
                .isEqualTo(OLDEST.get("answer").get(sample));
    }

    private void addKeysOfOthers() {
        redis.run("EVAL", "for i = 1, 3000 do redis.call('SET', 'session:' .. i, 'x') end return 'OK'", 0);
    }

    @Test
    void readsNoFormerKeyUntilAnEarlierReleaseStarts() {
        addKeysOfOthers();
        try (App first = bank(Database.H2.create()).start()) {
            RedisAdmin.eventually().until(() -> commandsOfAFirstCall(first) == 2);
        }
        try (App restarted = bank(Database.H2.create()).start()) {
            RedisAdmin.eventually().until(() -> commandsOfAFirstCall(restarted) == 2);

            redis.run("SCRIPT LOAD", THEIR_PROBE);
            Golden.loadRecords(OLDEST.get("redis"), redis.server());

            RedisAdmin.eventually().during(Duration.ofSeconds(1)).until(() -> commandsOfAFirstCall(restarted) == 3);
            assertReplays("service-principal", restarted);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.1", "0.2"})
    void oneStoredRecordAmongOtherKeysIsATrace(String release) {
        addKeysOfOthers();
        golden(release, Feature.WEBFLUX).get("redis").entrySet().stream()
                .filter(record -> StoredRecord.decode(Base64.getDecoder().decode(record.getValue()))
                                .mark()
                        != 0)
                .filter(record -> record.getKey().startsWith("idempotent:bank:"))
                .limit(1)
                .forEach(record -> Golden.loadRecords(Map.ofEntries(record), redis.server()));
        try (App app = bank(Database.H2.create()).start()) {
            assertKeepsLooking(app);
            assertThat(redis.calls("getrange")).isPositive();
        }
    }

    @Test
    void userWhoMayNotSearchKeepsLookingWithNoOutage() {
        redis.run("ACL SETUSER shop on >secret ~idempotent:* +set +get +del +pexpire +pttl +eval +evalsha +info");
        try (App app = bank(Database.H2.create())
                .property("spring.data.redis.username", "shop")
                .property("spring.data.redis.password", "secret")
                .start()) {
            assertKeepsLooking(app);
            assertThat(app.bean(Engine.class).outage()).isEmpty();
        }
    }

    /** The first calls also teach the store which commands the server has. */
    private void assertKeepsLooking(App app) {
        RedisAdmin.eventually()
                .atMost(Duration.ofSeconds(30))
                .during(Duration.ofSeconds(1))
                .until(() -> commandsOfAFirstCall(app) == 3);
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRESQL"})
    void ledgerLooksForFormerIdsOnlyWhereItsTableHasOldRows(Database kind) {
        Map<String, Object> database = kind.create();
        JdbcTemplate jdbc = Database.jdbc(database);
        try (App app = bank(database).start()) {
            forbidFormerIds(jdbc);
            book(app, "a row of today");
            RedisAdmin.eventually()
                    .ignoreException(DataIntegrityViolationException.class)
                    .until(() -> book(app, "ledger-principal"));
        }
        redis.run("FLUSHALL");
        jdbc.execute("alter table idempotent_ledger drop constraint no_former_id");
        Golden.loadRows(OLDEST.get("row"), Long.MAX_VALUE, jdbc);
        try (App upgraded = bank(database).start()) {
            bookForASecond(upgraded);
            assertReplays("ledger-principal", upgraded);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void ledgerKeepsLookingWhereCallsMayUseAnotherTable(boolean routes) {
        Map<String, Object> database = Database.POSTGRESQL.create();
        JdbcTemplate jdbc = Database.jdbc(database);
        App.Builder bank = bank(database);
        if (routes) {
            bank.bean("dataSource", new DelegatingDataSource(jdbc.getDataSource()));
        } else {
            jdbc.execute("create schema tenant; create table tenant.idempotent_ledger (id text)");
        }
        try (App app = bank.start()) {
            forbidFormerIds(jdbc);
            bookForASecond(app);
            assertThatThrownBy(() -> book(app, "ledger-principal")).hasMessageContaining("no_former_id");
        }
    }

    /** The look for a former id inserts it for a moment, which this makes visible. */
    private static void forbidFormerIds(JdbcTemplate jdbc) {
        jdbc.execute("alter table idempotent_ledger add constraint no_former_id check (id not in ('"
                + String.join("', '", OLDEST.get("row").keySet()) + "'))");
    }

    private static void bookForASecond(App app) {
        RedisAdmin.eventually()
                .during(Duration.ofSeconds(1))
                .until(() -> book(app, UUID.randomUUID().toString()));
    }

    private static boolean book(App app, String no) {
        return app.bean(Bank.Service.class).bookedWithPrincipal(Bank.Order.of(no, Recorder.AMOUNT), null) != null;
    }
}
