package dev.forge.idempotent.spi;

import java.lang.reflect.Type;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** When a call has really ended, and what is kept of it. It is one part of an {@link EntryPoint}. */
public interface CallEnding {

    /** The key is claimed, and the method is about to run. */
    default void started(Completion completion) {}

    /** Runs the method, which after a wait may be on another thread than the one that the call came in on. */
    default @Nullable Object around(Invocation method) throws Throwable {
        return method.run();
    }

    /**
     * The method has returned, or its future has ended well. An entry point may keep the completion and end it later.
     *
     * @return what the caller must wait for
     */
    default CompletableFuture<?> returned(Completion completion, @Nullable Object value) {
        return completion.endWith(value);
    }

    /** Whether a method that returned has failed all the same, as by an HTTP status. The ledger asks before the commit. */
    default boolean isFailure(@Nullable Object value) {
        return false;
    }

    /** Whether a method that has not failed has said so, as by the status 201. Its value is then no failure envelope. */
    default boolean isSuccess(@Nullable Object value) {
        return false;
    }

    /** The value within a wrapper such as {@code ResponseEntity}, which {@code idempotent.unless} is asked about too. */
    default @Nullable Object unwrapped(@Nullable Object value) {
        return value;
    }

    /** The part of the method's value that may be stored. */
    default @Nullable Object storable(@Nullable Object value) {
        return value;
    }

    /** The type that {@link #storable} makes of the method's. */
    default Type storedType(Type declared) {
        return declared;
    }

    /** The method's value again, from what {@link #storable} made of it. */
    default @Nullable Object restored(@Nullable Object stored) {
        return stored;
    }

    /** False if the method can also answer by other means, such as a response parameter, which the ledger cannot replay. */
    default boolean answersByValueAlone() {
        return true;
    }
}
