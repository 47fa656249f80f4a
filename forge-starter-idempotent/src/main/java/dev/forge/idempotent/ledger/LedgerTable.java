package dev.forge.idempotent.ledger;

import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.function.SingletonSupplier;

/** The table, one statement at a time, in this thread's transaction. A row has no outcome while its method runs. */
final class LedgerTable {

    private final JdbcTemplate jdbc;
    private final SingletonSupplier<Dialect> dialect;

    LedgerTable(DataSource dataSource) {
        JdbcTemplate template = new JdbcTemplate(dataSource);
        this.jdbc = template;
        this.dialect = SingletonSupplier.of(() -> template.execute((ConnectionCallback<Dialect>) Dialect::of));
    }

    Dialect dialect() {
        return dialect.obtain();
    }

    /** False if the row is there. While another transaction has it uncommitted, the database makes this one wait. */
    boolean insert(String id, long expiresAt) {
        try {
            return jdbc.update(dialect().sql("insert"), id, expiresAt) == 1;
        } catch (DuplicateKeyException onH2) {
            return false;
        }
    }

    /** The row's outcome in a list of one, or nothing if this transaction cannot see the row. */
    List<byte @Nullable []> read(String id) {
        return jdbc.query(dialect().sql("read"), (row, number) -> row.getBytes(1), id);
    }

    /** False if the row has gone. */
    boolean finish(String id, byte[] outcome) {
        return jdbc.update(dialect().sql("finish"), outcome, id) == 1;
    }

    /** Deletes a row that has no outcome. */
    void withdraw(String id) {
        jdbc.update(dialect().sql("withdraw"), id);
    }

    /** Deletes a row whenever it expires. False if there is none. */
    boolean delete(String id) {
        return jdbc.update(dialect().sql("purge"), id, Long.MAX_VALUE) == 1;
    }

    /** Deletes by id, because a range would lock gaps that calls insert into. Returns how many rows were due. */
    int purge(long now, int most) {
        List<Object[]> due =
                jdbc.query(dialect().sql("expired"), (row, number) -> new Object[] {row.getString(1), now}, now, most);
        jdbc.batchUpdate(dialect().sql("purge"), due);
        return due.size();
    }
}
