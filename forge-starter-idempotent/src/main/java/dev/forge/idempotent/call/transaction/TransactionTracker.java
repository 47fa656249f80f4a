package dev.forge.idempotent.call.transaction;

import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.Stage;
import dev.forge.idempotent.spi.Stage.Outcome;
import dev.forge.idempotent.support.Futures;
import java.io.IOException;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The method itself and the transaction that it runs in, seen from inside all other advice. A transaction that has ended
 * by the time the guard has control again was the method's own; one that is still open is its caller's. So no
 * propagation setting or transaction manager needs to be known.
 */
public final class TransactionTracker {

    private static final Stage NONE = endedAs(Outcome.DONE);

    private boolean inside;
    private volatile @Nullable Thread entered;
    private boolean returned;
    private @Nullable Object value;
    private volatile boolean inLedger;
    private volatile boolean silent;
    private volatile boolean readOnly;
    private volatile boolean committing;
    private volatile boolean wentOn;
    private volatile Supplier<@Nullable TransactionAttribute> declared = () -> null;
    private volatile Stage stage = NONE;
    private volatile @Nullable Thread thread;

    private static Stage endedAs(Outcome outcome) {
        Stage ended = new Stage();
        Futures.await(ended.end(outcome));
        return ended;
    }

    public static boolean isAnyOpenOnThisThread() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.isActualTransactionActive();
    }

    /** The synchronizations of the guarded calls in this thread's transaction. */
    static Stream<Synchronization> onThisThread() {
        return TransactionSynchronizationManager.getSynchronizations().stream()
                .filter(Synchronization.class::isInstance)
                .map(Synchronization.class::cast);
    }

    /** The transaction of the method's latest attempt. It is done from the start if there was none. */
    public Stage stage() {
        return stage;
    }

    /** Whether the method is running now or has handed a task to this thread, so that a guarded method met here is a nested one. */
    public boolean isInside() {
        return inside || (entered != null && entered != Thread.currentThread());
    }

    /** Runs the method, and follows the transaction that is open around it. Retrying advice may do so again. */
    public @Nullable Object watch(Invocation method) throws Throwable {
        returned = false;
        wentOn = false;
        value = null;
        if (isAnyOpenOnThisThread()) {
            TransactionSynchronizationManager.registerSynchronization(new Synchronization(
                    opened(Thread.currentThread(), TransactionSynchronizationManager.isCurrentTransactionReadOnly())));
        }
        entered = Thread.currentThread();
        inside = true;
        try {
            value = method.run();
            returned = true;
            noteSilentTransaction();
            return value;
        } finally {
            inside = false;
        }
    }

    /** The transaction managers of brokers run no synchronizations, so only an exception will tell of a failed commit. */
    private void noteSilentTransaction() {
        if (TransactionSynchronizationManager.isSynchronizationActive()
                || TransactionSynchronizationManager.getResourceMap().isEmpty()) {
            return;
        }
        try {
            TransactionStatus status = TransactionAspectSupport.currentTransactionStatus();
            silent = status.hasTransaction();
            stage = silent && status.isRollbackOnly() ? endedAs(Outcome.FAILED) : NONE;
        } catch (NoTransactionException none) {
            // The resource is something else, such as a session that is open for the view.
        }
    }

    /** The ledger will tell a retry whether the transaction committed, so doubt about that need not hold the key. */
    public void inLedger() {
        inLedger = true;
    }

    private Outcome doubt() {
        return inLedger ? Outcome.FAILED : Outcome.UNKNOWN;
    }

    /** The method returned a future or a publisher, so a later exception is its own failure and not the commit's. */
    public void goesOn() {
        wentOn = true;
        returned = false;
    }

    /** That future or publisher has ended well. */
    public void yielded(@Nullable Object result) {
        value = result;
        returned = true;
    }

    public Stage opened(@Nullable Thread boundTo, boolean onlyReads) {
        thread = boundTo;
        readOnly = onlyReads;
        committing = false;
        stage = new Stage();
        return stage;
    }

    public void commitBegins() {
        committing = true;
    }

    /** Names the method, whose {@code @Transactional} is looked up only after a failure. */
    public void declaredBy(Method method, @Nullable Object bean) {
        declared = () -> new AnnotationTransactionAttributeSource(false)
                .getTransactionAttribute(method, bean == null ? null : bean.getClass());
    }

    /** Whether the method has thrown this, and its transaction can commit what it had written by then, or has. */
    public boolean mayCommitAfter(Throwable failure) {
        if (returned || !mayCommit()) {
            return false;
        }
        // A repeat in a caller's transaction that is bound to roll back need not wait for that.
        TransactionAttribute rules = stage.ended() == null && !failsLate() ? declared.get() : null;
        return rules == null || !rules.rollbackOn(failure);
    }

    /**
     * Whether the method has a transaction that can keep its writes. A caller's counts only if the method has asked for it, by
     * {@code @Transactional} or the ledger. Any other method may be a remote call, which its caller catches and tries again.
     */
    public boolean mayCommit() {
        if (stage == NONE || readOnly) {
            return false;
        }
        return inLedger || (stage.ended() != null && !failsLate()) || declared.get() != null;
    }

    /** The failure of a future comes after a blocking transaction's advice has returned, and rolls nothing back. */
    public boolean failsLate() {
        return wentOn && thread != null;
    }

    /** For a transaction that has ended. */
    public boolean mayHaveCommitted() {
        return stage.ended() == Outcome.DONE || (stage.ended() == Outcome.UNKNOWN && committing);
    }

    /** The transaction has ended. The future tells when the keys of its calls are settled. */
    public CompletableFuture<?> closed(Stage transaction, Outcome reported) {
        return transaction.end(reported == Outcome.UNKNOWN ? doubt() : reported);
    }

    public boolean isOpenOnThisThread() {
        return stage.ended() == null && thread == Thread.currentThread();
    }

    public @Nullable Object value() {
        return value;
    }

    /** What a cancellation means, once the transaction has ended so. A commit may have kept a part of the work. */
    public Outcome outcomeAfterCancellation(Outcome ofTransaction) {
        if (returned || ofTransaction == Outcome.FAILED) {
            return ofTransaction;
        }
        return stage == NONE ? Outcome.FAILED : Outcome.UNKNOWN;
    }

    /** What an exception means. If the method itself had returned, it came from the commit or from after it. */
    public Outcome outcomeAfter(Throwable failure) {
        if (!returned) {
            return mayCommitAfter(failure) && mayHaveCommitted() ? Outcome.UNKNOWN : Outcome.FAILED;
        }
        Outcome reported = Objects.requireNonNullElse(stage.ended(), Outcome.DONE);
        if (reported == Outcome.DONE && !silent) {
            return reported;
        }
        // Spring reports a rollback after some lost commits, and an unknown outcome after some refused ones.
        if (Futures.causes(failure).anyMatch(this::isLostReply)) {
            return doubt();
        }
        boolean refused = Futures.causes(failure)
                .anyMatch(cause -> hasSqlState(cause, "23", "40")
                        || cause.getClass().getName().equals("jakarta.persistence.RollbackException"));
        if (refused) {
            return Outcome.FAILED;
        }
        if (silent) {
            return failure instanceof TransactionSystemException ? doubt() : Outcome.FAILED;
        }
        return reported;
    }

    private boolean isLostReply(Throwable cause) {
        return hasSqlState(cause, "08", "57P", "40003")
                || cause instanceof IOException
                || (silent && cause.getClass().getName().endsWith("TimeoutException"));
    }

    private static boolean hasSqlState(Throwable failure, String... classes) {
        String state = failure instanceof SQLException sql ? sql.getSQLState() : null;
        return state != null && Arrays.stream(classes).anyMatch(state::startsWith);
    }

    /** The statuses of blocking and reactive transactions have the same numbers. */
    public static Outcome outcomeOf(int status) {
        return switch (status) {
            case TransactionSynchronization.STATUS_COMMITTED -> Outcome.DONE;
            case TransactionSynchronization.STATUS_ROLLED_BACK -> Outcome.FAILED;
            default -> Outcome.UNKNOWN;
        };
    }

    final class Synchronization implements TransactionSynchronization {

        /** Going back to one of these leaves the method's writes in place. */
        private final Set<Object> laterSavepoints = Collections.newSetFromMap(new IdentityHashMap<>(2));

        private final Stage transaction;
        private final boolean mayBeUndoneUnseen = NestedTransactions.hasUnreportedSavepoint();
        private boolean cutOff;

        Synchronization(Stage transaction) {
            this.transaction = transaction;
        }

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }

        @Override
        public void savepoint(Object savepoint) {
            laterSavepoints.add(savepoint);
        }

        @Override
        public void savepointRollback(Object savepoint) {
            if (!laterSavepoints.contains(savepoint)) {
                Futures.await(closed(transaction, Outcome.FAILED));
            }
        }

        @Override
        public void beforeCommit(boolean readOnly) {
            commitBegins();
        }

        @Override
        public void beforeCompletion() {
            cutOff = BoundConnections.areAllClosed();
        }

        @Override
        public void afterCompletion(int status) {
            Futures.await(closed(transaction, corrected(outcomeOf(status))));
        }

        /**
         * A caller's transaction shows no exception to judge by. Spring calls it unknown if the link had failed before
         * any commit, and with JPA calls it rolled back if the link failed during the commit.
         */
        private Outcome corrected(Outcome reported) {
            if (reported == Outcome.DONE) {
                return mayBeUndoneUnseen ? Outcome.UNKNOWN : reported;
            }
            if (cutOff) {
                return Outcome.FAILED;
            }
            return committing && BoundConnections.isAnyClosed() ? Outcome.UNKNOWN : reported;
        }
    }
}
