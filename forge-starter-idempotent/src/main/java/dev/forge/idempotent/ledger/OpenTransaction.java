package dev.forge.idempotent.ledger;

import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The transaction that a method is about to run in, known to be writable and on the ledger's database. */
final class OpenTransaction {

    /** Null for a transaction that no {@code @Transactional} governs. */
    private final @Nullable TransactionStatus status;

    private OpenTransaction(@Nullable TransactionStatus status) {
        this.status = status;
    }

    /** Throws {@link IllegalArgumentException} with the cause and the remedy. */
    static OpenTransaction on(DataSource dataSource) {
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || !TransactionSynchronizationManager.isSynchronizationActive()) {
            throw new IllegalArgumentException(
                    "no transaction is open. Add @Transactional to the method, or call it inside a transaction.");
        }
        if (TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            throw new IllegalArgumentException("its transaction is read-only. Remove readOnly = true.");
        }
        DefaultTransactionStatus declared = declared();
        ConnectionHolder governed = declared == null ? null : connectionOf(declared);
        if (TransactionSynchronizationManager.getResource(dataSource) instanceof ConnectionHolder ours) {
            if (ours.equals(governed)) {
                return new OpenTransaction(declared);
            }
            // A declared transaction whose connection is not bound has been suspended by a programmatic one.
            boolean elsewhere = governed != null
                    && TransactionSynchronizationManager.getResourceMap().containsValue(governed);
            if (!elsewhere && !commitsEachStatement(ours)) {
                return new OpenTransaction(null);
            }
        }
        throw new IllegalArgumentException("its transaction is not on the ledger's DataSource. Use that DataSource's"
                + " transaction manager, or name the right bean in idempotent.ledger.data-source.");
    }

    private static @Nullable DefaultTransactionStatus declared() {
        try {
            return TransactionAspectSupport.currentTransactionStatus() instanceof DefaultTransactionStatus status
                            && status.hasTransaction()
                    ? status
                    : null;
        } catch (NoTransactionException programmatic) {
            return null;
        }
    }

    private static @Nullable ConnectionHolder connectionOf(DefaultTransactionStatus status) {
        return status.getTransaction() instanceof JdbcTransactionObjectSupport jdbc && jdbc.hasConnectionHolder()
                ? jdbc.getConnectionHolder()
                : null;
    }

    private static boolean commitsEachStatement(ConnectionHolder holder) {
        try {
            return holder.getConnection().getAutoCommit();
        } catch (SQLException e) {
            throw new CannotGetJdbcConnectionException("The transaction's connection is closed", e);
        }
    }

    boolean willRollBack() {
        return status != null && status.isRollbackOnly();
    }

    /** Does now what the commit would do to entities, such as raising versions, so that the stored result has it. */
    void flush() {
        if (status != null && status.isNewTransaction()) {
            status.flush();
        }
    }

    /** Holds whatever the rollback rules say, and whoever catches the failure. */
    void forbidCommit(RuntimeException why) {
        beforeCommit(() -> {
            // Spring would take an UnexpectedRollbackException at its word, and skip the rollback.
            throw new IllegalStateException("The ledger could not be written in this transaction", why);
        });
    }

    void beforeCommit(Runnable step) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                step.run();
            }
        });
    }
}
