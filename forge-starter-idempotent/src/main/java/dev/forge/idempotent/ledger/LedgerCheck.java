package dev.forge.idempotent.ledger;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.aop.Adapter;
import dev.forge.idempotent.aop.Guard;
import dev.forge.idempotent.aop.GuardedMethod;
import dev.forge.idempotent.aop.ReturnStyle;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** Refuses at start-up the methods that the ledger cannot serve. It must see what all other adapters made of them. */
public final class LedgerCheck implements Adapter {

    private final Runnable openLedger;

    /** {@code openLedger} throws {@link IllegalArgumentException} if there can be no ledger. */
    public LedgerCheck(Runnable openLedger) {
        this.openLedger = openLedger;
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        if (method.operation().ledger()) {
            Assert.isTrue(
                    !endsLater(method),
                    "the ledger needs a method whose work ends when it returns, inside a JDBC transaction. Move"
                            + " ledger = true to the blocking @Transactional method that does the work.");
            Assert.isTrue(
                    !method.isBatch(),
                    "the ledger does not filter batches. Move ledger = true to a method that handles one item, and"
                            + " call it for each.");
            // An entry point that can bring a key, such as a handler or a listener, has wrapped the method.
            Assert.isTrue(
                    hasKey(method.annotation()) || !next.equals(method),
                    "its key can only be derived, which does not name one operation as the ledger needs. Set key.");
            openLedger.run();
        }
        return next;
    }

    private static boolean endsLater(GuardedMethod method) {
        Class<?> type = method.method().getReturnType();
        return method.style() != ReturnStyle.VALUE
                || Stream.of(Future.class, CompletionStage.class, Callable.class)
                        .anyMatch(promise -> promise.isAssignableFrom(type))
                || type.getName().startsWith("org.springframework.web.context.request.async.");
    }

    private static boolean hasKey(Idempotent annotation) {
        return !annotation.key().isEmpty()
                || !annotation.keyGenerator().isEmpty()
                || annotation.source() != KeySource.AUTO;
    }
}
