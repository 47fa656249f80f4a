package dev.forge.idempotent.spi;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.StoredRecord.Result;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContextHolder;

/**
 * The way that one call came in: where its key and its caller come from, when it has really ended, and how each
 * {@link Decision} is answered. The defaults are those of a plain method call.
 */
public interface EntryPoint {

    EntryPoint PLAIN = new EntryPoint() {};

    // Where the key comes from

    /** The request, where this thread does not tell it. */
    default @Nullable Request request() {
        return null;
    }

    /** Each value that the client sent as its key, as it was sent. */
    default List<String> clientKeys() {
        return List.of();
    }

    default @Nullable String token() {
        return null;
    }

    /** What the broker knows the message by, as a value to hash. */
    default @Nullable Object messageId() {
        return null;
    }

    /** Whether a broker assigned that id. Then nothing but {@link #verbatim} is compared when it returns. */
    default boolean isMessageIdUnique() {
        return false;
    }

    /** Whether it is a message with no payload on purpose. If no business key can be made of it, its id serves. */
    default boolean isTombstone() {
        return false;
    }

    /** For a message, a value that no other delivery has. It stands in for a missing id, so that the message runs. */
    default @Nullable Object delivery() {
        return null;
    }

    /** Further names the operation, as a consumer group does. */
    default @Nullable String group() {
        return null;
    }

    /** What to hash in place of the arguments, such as a message's payload alone. */
    default @Nullable Object content(@Nullable Object arguments) {
        return arguments;
    }

    /**
     * What a client's key or a derived one belongs to in place of the Java method, which a deploy may rename: for a
     * handler, its HTTP method and path pattern.
     */
    default @Nullable String route() {
        return null;
    }

    /**
     * As {@link #content}, with the bytes that were sent in place of the objects that were made of them. Two calls that
     * agree in either are the same, even if the server has put the time into those objects. Null if there are none.
     */
    default @Nullable Object verbatim() {
        return null;
    }

    // How it claims

    /** Whether {@code Mode.AUTO} replays under every kind of key, and not only under a client's. */
    default boolean replays() {
        return false;
    }

    default Policy policy(Policy declared) {
        return declared;
    }

    /**
     * For a caller that must not fail because a key is busy or the store is down, as a listener: a blocking call goes on
     * waiting while this is true, and {@code idempotent.max-waiters} does not apply.
     */
    default @Nullable BooleanSupplier patience() {
        return null;
    }

    /**
     * Whether it must not overlap another such call of its operation and {@link #group}, whatever their keys. It is
     * refused as {@code in_progress} then, with no wait, and its key stays free. It does not apply in a {@link Batch}.
     */
    default boolean runsAlone() {
        return false;
    }

    // When it ends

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

    // How it is answered

    /** The value that a duplicate returns. */
    default @Nullable Object replay(Call call, Result result) {
        return call.decode(result);
    }

    /** Answers this call's own refusal. A nested call's refusal does not come here. */
    default @Nullable Object refuse(IdempotentException refusal) {
        throw refusal;
    }

    default Locale locale() {
        return LocaleContextHolder.getLocale();
    }
}
