package dev.forge.idempotent.ledger;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.call.Ledger;
import dev.forge.idempotent.call.Verdict;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Digest;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.SetUpFault;
import dev.forge.idempotent.spi.StoredRecord;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Inserts a call's row before the method runs, and gives it the outcome after. The primary key makes racing duplicates
 * wait for each other, and the shared transaction makes the row and the effect stand or fall together.
 */
final class JdbcLedger implements Ledger, AutoCloseable {

    private final DataSource dataSource;
    private final LedgerTable rows;
    private final Clock clock;
    private final Duration retention;
    private final Purge purge;
    private final NewTable isNew;

    JdbcLedger(DataSource dataSource, Clock clock, Duration retention, Duration purgeInterval) {
        this.dataSource = dataSource;
        this.rows = new LedgerTable(dataSource);
        this.clock = clock;
        this.retention = retention;
        this.purge = new Purge(dataSource, rows, clock, purgeInterval);
        this.isNew = new NewTable(dataSource, rows);
    }

    @Override
    public @Nullable Object around(Call call, Row row, Invocation method) throws Throwable {
        OpenTransaction transaction = transaction(call);
        Reservation reservation = new Reservation(rows, call, clock.millis() + retention.toMillis());
        StoredRecord first;
        try {
            first = reservation.take(row.formerKeys(retention, isNew));
        } catch (DataAccessException e) {
            // The database may have undone the whole transaction, and with it what the caller wrote before.
            transaction.forbidCommit(e);
            throw explain(e, call);
        }
        row.exists();
        if (first != null) {
            return row.found(first);
        }
        // After an exception or a guessed failure the row has no outcome. If it commits so, a retry gets
        // outcome_unknown.
        Object value = method.run();
        Verdict verdict = row.judge(value);
        if (transaction.willRollBack() || verdict == Verdict.STATED_FAILURE) {
            withdraw(reservation, transaction);
        } else if (verdict == Verdict.SUCCESS) {
            finish(call, reservation, row, value, transaction);
        }
        return value;
    }

    @Override
    public boolean forget(Digest id) {
        return Boolean.TRUE.equals(new TransactionTemplate(new DataSourceTransactionManager(dataSource))
                .execute(status -> rows.delete(id.toString())));
    }

    private OpenTransaction transaction(Call call) {
        try {
            return OpenTransaction.on(dataSource);
        } catch (IllegalArgumentException e) {
            throw fault(call, String.valueOf(e.getMessage()), null);
        }
    }

    private RuntimeException explain(DataAccessException failure, Call call) {
        if (!(failure.getCause() instanceof SQLException cause)) {
            return failure;
        }
        if (Dialect.isMissingTable(cause)) {
            String schema = rows.dialect().file("schema").getPath();
            return fault(
                    call,
                    "the table idempotent_ledger is missing. Run classpath:" + schema
                            + ", or set idempotent.ledger.initialize-schema=always.",
                    failure);
        }
        return rows.dialect().isContended(cause) ? call.refusal(ErrorCode.IN_PROGRESS) : failure;
    }

    private void finish(
            Call call, Reservation reservation, Row row, @Nullable Object value, OpenTransaction transaction) {
        try {
            if (value != null && row.wantsResult()) {
                transaction.flush();
            }
            if (!reservation.finish(row.recordOf(value))) {
                throw fault(
                        call,
                        "its transaction was rolled back while it ran, as after a deadlock. Let that exception out.",
                        null);
            }
        } catch (RuntimeException e) {
            transaction.forbidCommit(e);
            throw e;
        }
    }

    /** The application has said that the call failed, so its retry must run even if the transaction commits. */
    private void withdraw(Reservation reservation, OpenTransaction transaction) {
        try {
            reservation.withdraw();
        } catch (DataAccessException broken) {
            // The method's own failure is the one to report. If a savepoint revives the transaction, this will work.
            transaction.beforeCommit(reservation::withdraw);
        }
    }

    private static IllegalStateException fault(Call call, String causeAndRemedy, @Nullable Throwable cause) {
        return new SetUpFault("The ledger cannot record " + call.label() + ": " + causeAndRemedy, cause);
    }

    @Override
    public void close() {
        purge.close();
    }
}
