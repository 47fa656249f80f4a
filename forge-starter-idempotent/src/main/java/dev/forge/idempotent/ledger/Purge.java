package dev.forge.idempotent.ledger;

import dev.forge.idempotent.support.Futures;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Deletes expired rows in the background, in transactions too small to hold up a call. */
final class Purge implements AutoCloseable {

    private static final int BATCH = 500;

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(Futures.daemons("purge"));
    private final TransactionTemplate transactions;
    private final LedgerTable rows;
    private final Clock clock;

    @SuppressWarnings("FutureReturnValueIgnored") // Each run logs its own failure.
    Purge(DataSource dataSource, LedgerTable rows, Clock clock, Duration interval) {
        this.transactions = new TransactionTemplate(new DataSourceTransactionManager(dataSource));
        this.rows = rows;
        this.clock = clock;
        long millis = interval.toMillis();
        // Instances that start together should not all go for the same rows.
        long first = ThreadLocalRandom.current().nextLong(millis / 2, millis + 1);
        timer.scheduleWithFixedDelay(this::run, first, millis, TimeUnit.MILLISECONDS);
    }

    private void run() {
        try {
            boolean more = true;
            while (more && !timer.isShutdown()) {
                more = Boolean.TRUE.equals(transactions.execute(status -> rows.purge(clock.millis(), BATCH) == BATCH));
            }
        } catch (RuntimeException e) {
            if (!timer.isShutdown()) {
                LogFactory.getLog(Purge.class).warn("Expired rows of the ledger stay until the next purge: " + e);
            }
        }
    }

    /** Without an interrupt, which closes the files of an embedded database. */
    @Override
    public void close() {
        timer.shutdown();
    }
}
