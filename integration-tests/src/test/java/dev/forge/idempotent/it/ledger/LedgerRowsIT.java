package dev.forge.idempotent.it.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.support.TimeSource;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Rows outlive deployments, so their form and their life are fixed here. */
class LedgerRowsIT extends OnDatabase {

    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
    private static final String GOLDEN_ID = "lhOSmx2nZWYPixe0-AV14A";
    private static final String GOLDEN_OUTCOME =
            "01011273eed00000000000fe661bb36aed2c8865f03825424a573901100372727244496ba0";
    private static final String OUTCOME_IN_VERSION_2 =
            "0101125ec0d00000000000fe661bb36aed2c8865f03825424a573901100372727244496ba0";
    private static final String OUTCOME_IN_VERSION_1 =
            "0101120000000000000000fe661bb36aed2c8865f03825424a573901100372727244496ba0";

    @Test
    void writesTheGoldenRow() {
        start(Database.H2).bean(Payments.class).payWithReceipt("golden", 3);

        assertThat(jdbc.query(
                        "select id, expires_at, outcome from idempotent_ledger",
                        (row, number) -> List.of(
                                row.getString(1), row.getLong(2), HexFormat.of().formatHex(row.getBytes(3)))))
                .containsExactly(
                        List.of(GOLDEN_ID, NOW.plus(Duration.ofDays(30)).toEpochMilli(), GOLDEN_OUTCOME));
    }

    @ParameterizedTest
    @EnumSource(names = "MYSQL", mode = EnumSource.Mode.EXCLUDE)
    void purgesExpiredRowsAndReplaysTheGoldenOne(Database kind) {
        App app = start(kind);
        String insert = "insert into idempotent_ledger values (?, ?, ?)";
        jdbc.update(insert, GOLDEN_ID, NOW.toEpochMilli() + 1, HexFormat.of().parseHex(OUTCOME_IN_VERSION_1));
        // More than two batches, of ids that differ in case alone.
        jdbc.batchUpdate(
                insert,
                IntStream.range(0, 1100)
                        .mapToObj(n -> new Object[] {(n % 2 == 0 ? "a" : "A") + n / 2, NOW.toEpochMilli(), new byte[1]})
                        .toList());

        await().atMost(Duration.ofSeconds(60))
                .until(() -> jdbc.queryForList("select id from idempotent_ledger", String.class)
                        .equals(List.of(GOLDEN_ID)));
        assertThat(app.bean(Payments.class).payWithReceipt("golden", 3)).isEqualTo("rrr");
        assertThat(Book.count(jdbc, "golden")).isZero();
    }

    @Test
    void replaysTheGoldenRowOfVersion2() {
        App app = start(Database.H2);
        jdbc.update(
                "insert into idempotent_ledger values (?, ?, ?)",
                GOLDEN_ID,
                Long.MAX_VALUE,
                HexFormat.of().parseHex(OUTCOME_IN_VERSION_2));

        assertThat(app.bean(Payments.class).payWithReceipt("golden", 3)).isEqualTo("rrr");
        assertThat(Book.count(jdbc, "golden")).isZero();
    }

    private App start(Database kind) {
        create(kind);
        return closedAtEnd(Access.JDBC
                .application(database, Payments.class)
                .bean("time", (TimeSource) () -> Clock.fixed(NOW, ZoneOffset.UTC))
                .property("spring.datasource.hikari.auto-commit", false)
                .property("idempotent.store", "memory")
                .property("idempotent.ledger.initialize-schema", "always")
                .property("idempotent.ledger.purge-interval", "100ms")
                .start());
    }
}
