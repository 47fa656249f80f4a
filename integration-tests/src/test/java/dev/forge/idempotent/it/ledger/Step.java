package dev.forge.idempotent.it.ledger;

import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What a test has a guarded method do once it has written its effect. */
interface Step {

    Step NOTHING = () -> {};

    Step FAIL = () -> {
        throw new IllegalStateException("declined");
    };

    Step ROLLBACK_ONLY =
            () -> TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();

    void run() throws Exception;

    /** Throws what the step does, checked or not, so that fixtures need declare nothing. */
    @SuppressWarnings("unchecked")
    default <E extends Exception> void take() throws E {
        try {
            run();
        } catch (Exception e) {
            throw (E) e;
        }
    }

    static Step afterCommit(Step step) {
        return () -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                step.take();
            }
        });
    }

    /** Where {@code @TransactionalEventListener} methods run. */
    static Step afterCompletion(Step step) {
        return () -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
                step.take();
            }
        });
    }
}
