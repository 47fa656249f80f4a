package dev.forge.idempotent.messaging;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Tells how a container's transaction ends. The brokers' transaction managers run no synchronizations that would. */
public final class Commits implements TransactionExecutionListener {

    private static final Commits LISTENER = new Commits();
    private static final ThreadLocal<@Nullable Receipt> OPEN = new ThreadLocal<>();

    private Commits() {}

    /** Follows the transactions that a container starts around this method. */
    public static void follow(Object manager, ListenerMethod method) {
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
    public static Receipt current() {
        Receipt receipt = OPEN.get();
        if (receipt == null) {
            receipt = new Receipt();
            OPEN.set(receipt);
        }
        return receipt;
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
        Receipt receipt = OPEN.get();
        // A transaction that ends during a delivery is one that the listener began.
        if (receipt != null && Delivery.current() == null) {
            OPEN.remove();
            if (committed) {
                receipt.confirm();
            } else {
                receipt.cancel();
            }
        }
    }
}
