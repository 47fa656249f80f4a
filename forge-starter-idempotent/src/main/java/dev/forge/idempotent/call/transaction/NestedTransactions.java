package dev.forge.idempotent.call.transaction;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * Before Spring 6.2, a synchronization hears nothing of savepoints, so a call that a nested transaction has undone would
 * count as done at the outer commit. There this listens to the transaction managers, and tells our synchronizations.
 */
public final class NestedTransactions implements BeanPostProcessor {

    private static final boolean NEEDED =
            !ClassUtils.hasMethod(TransactionSynchronization.class, "savepoint", Object.class);

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (NEEDED
                && bean instanceof PlatformTransactionManager
                && bean instanceof ConfigurableTransactionManager manager) {
            manager.addListener(new Listener());
        }
        return bean;
    }

    /** Whether this thread's transaction has a savepoint that was set by hand, so that nobody will report a rollback to it. */
    static boolean hasUnreportedSavepoint() {
        int savepoints = NEEDED ? BoundConnections.savepoints() : 0;
        return savepoints > 0
                && savepoints
                        > TransactionSynchronizationManager.getSynchronizations().stream()
                                .filter(Reported.class::isInstance)
                                .count();
    }

    /** One for each nested transaction. As a synchronization it is suspended and discarded with the outer one. */
    private static final class Reported implements TransactionSynchronization {}

    private static final class Listener implements TransactionExecutionListener {

        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
            if (isSavepoint(transaction)) {
                TransactionSynchronizationManager.registerSynchronization(new Reported());
                TransactionTracker.onThisThread().forEach(call -> call.savepoint(transaction));
            }
        }

        @Override
        public void beforeRollback(TransactionExecution transaction) {
            if (isSavepoint(transaction)) {
                TransactionTracker.onThisThread().forEach(call -> call.savepointRollback(transaction));
            }
        }

        private static boolean isSavepoint(TransactionExecution transaction) {
            return transaction.isNested()
                    && !transaction.isNewTransaction()
                    && TransactionSynchronizationManager.isSynchronizationActive();
        }
    }
}
