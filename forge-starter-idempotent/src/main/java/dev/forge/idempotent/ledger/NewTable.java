package dev.forge.idempotent.ledger;

import dev.forge.idempotent.spi.StoredRecord;
import dev.forge.idempotent.support.Futures;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Finds out, once and in the background, that every row is of today's format. That holds for all calls only if they all use
 * the table that was read, so it gives up on a {@code DataSource} that may route, and where a schema for each tenant has one.
 */
final class NewTable implements BooleanSupplier {

    private static final List<String> PLAIN_POOLS = List.of(
            "com.zaxxer.hikari.HikariDataSource",
            "com.alibaba.druid.pool.DruidDataSource",
            "org.apache.tomcat.jdbc.pool.DataSource",
            "org.apache.commons.dbcp2.BasicDataSource");

    private static final int TIMEOUT_SECONDS = 5;

    private final DataSource dataSource;
    private final LedgerTable rows;
    private final AtomicBoolean asked = new AtomicBoolean();
    private volatile boolean isNew;

    NewTable(DataSource dataSource, LedgerTable rows) {
        this.dataSource = dataSource;
        this.rows = rows;
    }

    @Override
    public boolean getAsBoolean() {
        if (!asked.get()
                && !asked.getAndSet(true)
                && PLAIN_POOLS.contains(dataSource.getClass().getName())) {
            Futures.threadEach("ledger").execute(this::read);
        }
        return isNew;
    }

    private void read() {
        JdbcTemplate jdbc = new JdbcTemplate(dataSource);
        jdbc.setQueryTimeout(TIMEOUT_SECONDS);
        byte[] owner =
                ByteBuffer.allocate(Long.BYTES).putLong(StoredRecord.owner(0)).array();
        try {
            isNew = jdbc.queryForList(rows.dialect().sql("tables")).size() == 1
                    && jdbc.queryForList(rows.dialect().sql("other-format"), (Object) owner)
                            .isEmpty();
        } catch (DataAccessException unknown) {
            LogFactory.getLog(NewTable.class).debug("The ledger may hold rows of an earlier release", unknown);
        }
    }
}
