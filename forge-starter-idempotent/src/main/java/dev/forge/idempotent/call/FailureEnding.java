package dev.forge.idempotent.call;

import dev.forge.idempotent.call.envelope.KotlinResult;
import dev.forge.idempotent.spi.Stage.Outcome;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Ends a call that has failed. Its key is freed for a retry, unless its effect may stand: after a {@code keepOn} exception,
 * or when its transaction commits, as Spring's does after a checked exception.
 */
final class FailureEnding {

    private static final Log log = LogFactory.getLog(FailureEnding.class);

    private static final String ROLLBACK_FOR = "name the exception in rollbackFor of @Transactional";
    private static final String ROLLBACK_ONLY = "call setRollbackOnly(), or throw an exception that rollbackFor covers";

    private FailureEnding() {}

    static CompletableFuture<?> afterException(Execution failed, Throwable failure) {
        if (failed.call.operation.keepsKeyAfter(failure)) {
            return failed.keep();
        }
        return failed.transaction().mayCommitAfter(failure)
                ? withTransaction(
                        failed,
                        "failed with " + failure.getClass().getName(),
                        failed.transaction().failsLate() ? ROLLBACK_ONLY : ROLLBACK_FOR)
                : failed.endAs(failed.transaction().outcomeAfter(failure));
    }

    /** The method has not thrown. Its value, its status or its broker says that it has failed. */
    static CompletableFuture<?> afterReturn(Execution failed) {
        if (failed.rowInDoubt) {
            return withTransaction(failed, "returned what looks like a failure", ROLLBACK_ONLY);
        }
        Throwable wrapped = exceptionReturnedBy(failed);
        if (wrapped != null && failed.call.operation.keepsKeyAfter(wrapped)) {
            return failed.keep();
        }
        return wrapped != null && failed.transaction().mayCommit()
                ? withTransaction(failed, "returned Result.failure", ROLLBACK_ONLY)
                : failed.endAs(Outcome.FAILED);
    }

    private static @Nullable Throwable exceptionReturnedBy(Execution failed) {
        return failed.call.operation.unless() == null
                ? KotlinResult.exceptionIn(failed.transaction().value())
                : null;
    }

    private static CompletableFuture<?> withTransaction(Execution failed, String what, String remedy) {
        return failed.transaction().stage().then(outcome -> {
            if (!failed.transaction().mayHaveCommitted()) {
                return failed.endAs(Outcome.FAILED);
            }
            log.warn(failed.call.label() + " " + what
                    + ", but its transaction committed, so its retries get outcome_unknown."
                    + " To undo its writes and free its key, " + remedy + ".");
            return failed.keep();
        });
    }
}
