package dev.forge.idempotent.messaging;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Reports the commit or rollback of a container's transaction. Kafka's and RabbitMQ's transaction managers run no
 * transaction synchronizations, so this listens to the manager itself.
 */
final class CommitListener implements TransactionExecutionListener {

    private static final CommitListener LISTENER = new CommitListener();
    private static final ThreadLocal<@Nullable PendingAck> OPEN = new ThreadLocal<>();

    private CommitListener() {}

    /** Follows the transactions that a container starts around this method. */
    static void follow(Object manager, ListenerMethod method) {
        method.refuseIf(
                !(manager instanceof ConfigurableTransactionManager),
                "its container's transaction manager does not tell of commits. Use one of Spring's own.");
        ConfigurableTransactionManager transactions = (ConfigurableTransactionManager) manager;
        List<TransactionExecutionListener> listeners = new ArrayList<>(transactions.getTransactionExecutionListeners());
        if (!listeners.contains(LISTENER)) {
            listeners.add(LISTENER);
            transactions.setTransactionExecutionListeners(listeners);
        }
    }

    /** The transaction that a container has open on this thread. */
    static PendingAck current() {
        PendingAck pendingAck = OPEN.get();
        if (pendingAck == null) {
            pendingAck = new PendingAck();
            OPEN.set(pendingAck);
        }
        return pendingAck;
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        ended(failure == null);
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        ended(false);
    }

    private static void ended(boolean committed) {
        PendingAck pendingAck = OPEN.get();
        // A transaction that ends during a delivery is one that the listener began.
        if (pendingAck != null && Delivery.current() == null) {
            OPEN.remove();
            if (committed) {
                pendingAck.confirm();
            } else {
                pendingAck.cancel();
            }
        }
    }
}
