package dev.forge.idempotent.call;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.Terms;
import dev.forge.idempotent.key.KeyKind;
import dev.forge.idempotent.key.Origin;
import dev.forge.idempotent.store.Result;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContextHolder;

/**
 * The way that one call came in: where its key comes from, and how each outcome is answered. The defaults are those of
 * a plain method call.
 */
public interface Entry extends Origin {

    Entry PLAIN = new Entry() {};

    /** What {@code Mode.AUTO} means here. */
    default Mode autoMode(KeyKind kind) {
        return kind == KeyKind.CLIENT ? Mode.REPLAY : Mode.REJECT;
    }

    default Terms terms(Terms declared) {
        return declared;
    }

    default Locale locale() {
        return LocaleContextHolder.getLocale();
    }

    /** The key is claimed, and the method is about to run. */
    default void started(Execution execution) {}

    /** Runs the method, which after a wait may be on another thread than the one that the call came in on. */
    default @Nullable Object around(Body method) throws Throwable {
        return method.run();
    }

    /** The part of the method's value that may be stored. */
    default @Nullable Object storable(@Nullable Object value) {
        return value;
    }

    /**
     * The method has returned, or its future has ended well. An entry may keep the execution and settle it later.
     *
     * @return what the caller must wait for
     */
    default CompletableFuture<?> returned(Execution execution, @Nullable Object value) {
        return execution.settle(value);
    }

    /** Whether a method that returned has failed all the same, as by an HTTP status. The ledger asks before the commit. */
    default boolean isFailure(Execution execution, @Nullable Object value) {
        return false;
    }

    /** False if the method can also answer by other means, such as a response parameter, which the ledger cannot replay. */
    default boolean answersByValueAlone() {
        return true;
    }

    /** The value that a duplicate returns. */
    default @Nullable Object replay(Call call, Result result) {
        return call.decode(result);
    }

    /** Answers this call's own refusal. A nested call's refusal does not come here. */
    default @Nullable Object refuse(IdempotentException refusal) {
        throw refusal;
    }
}
