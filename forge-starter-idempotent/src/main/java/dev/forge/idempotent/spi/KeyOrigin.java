package dev.forge.idempotent.spi;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a call's key and its caller come from. It is one part of an {@link EntryPoint}. */
public interface KeyOrigin {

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

    /**
     * As {@link #verbatim}, without the arguments that the server supplied, such as an entity that it loaded. A call that
     * agrees in this alone is a duplicate, but may be about another entity. Null if there are no such arguments.
     */
    default @Nullable Object withoutState() {
        return null;
    }
}
